package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionVersion;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.access.AuthorizationException;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.topic.InternalTopic;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnPartitionResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnTopicResult;
import org.apache.kafka.common.protocol.Errors;

/** Handles AddPartitionsToTxn, which adds all the partitions or none. Versions above 3 are only for Kafka's brokers. */
public record AddPartitionsToTxnHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_FENCED = 2;

    @Override
    public void handle(KafkaRequest call) {
        AddPartitionsToTxnRequestData request = call.read(AddPartitionsToTxnRequestData::new);
        List<PartitionName> partitions = request.v3AndBelowTopics().stream()
                .flatMap(topic -> topic.partitions().stream().map(index -> new PartitionName(topic.name(), index)))
                .distinct()
                .toList();
        Reply<Integer> reply = Reply.of(
                added -> call.answer(response(partitions, name -> Errors.NONE.code())),
                failure -> call.answer(response(
                        partitions, name -> TransactionStates.codeFor(failure, call.version() >= FIRST_WITH_FENCED))));
        MetadataImage view;
        try {
            view = client.view();
            client.require(AccessOperation.WRITE, AccessResource.transactionalId(request.v3AndBelowTransactionalId()));
        } catch (ApiException refused) {
            reply.fail(refused);
            return;
        }
        if (!partitions.stream().allMatch(name -> errorOf(name, view) == Errors.OPERATION_NOT_ATTEMPTED)) {
            call.answer(response(partitions, name -> errorOf(name, view).code()));
            return;
        }
        var producer = new ProducerEpoch(request.v3AndBelowProducerId(), request.v3AndBelowProducerEpoch());
        client.session()
                .transactionalIds()
                .add(request.v3AndBelowTransactionalId(), producer, partitions, view, TransactionVersion.V1, reply);
    }

    /** The partition's error if the request is rejected: OPERATION_NOT_ATTEMPTED if nothing is wrong with it. */
    private Errors errorOf(PartitionName name, MetadataImage view) {
        try {
            client.session().findTopic(name.topic(), AccessOperation.WRITE);
        } catch (AuthorizationException denial) {
            return ApiError.of(denial).error();
        }
        if (InternalTopic.isInternal(name.topic())) {
            return Errors.TOPIC_AUTHORIZATION_FAILED;
        }
        TopicImage topic = view.topics().get(name.topic());
        return topic == null || !topic.hasPartition(name.partition())
                ? Errors.UNKNOWN_TOPIC_OR_PARTITION
                : Errors.OPERATION_NOT_ATTEMPTED;
    }

    private static AddPartitionsToTxnResponseData response(
            List<PartitionName> partitions, Function<PartitionName, Short> codeOf) {
        var response = new AddPartitionsToTxnResponseData();
        for (PartitionName name : partitions) {
            AddPartitionsToTxnTopicResult topic =
                    response.resultsByTopicV3AndBelow().find(name.topic());
            if (topic == null) {
                topic = new AddPartitionsToTxnTopicResult().setName(name.topic());
                response.resultsByTopicV3AndBelow().add(topic);
            }
            topic.resultsByPartition()
                    .add(new AddPartitionsToTxnPartitionResult()
                            .setPartitionIndex(name.partition())
                            .setPartitionErrorCode(codeOf.apply(name)));
        }
        return response;
    }
}
