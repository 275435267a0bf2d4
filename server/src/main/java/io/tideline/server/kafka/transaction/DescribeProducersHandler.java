package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.DescribeProducersResponseData.PartitionResponse;
import org.apache.kafka.common.message.DescribeProducersResponseData.ProducerState;
import org.apache.kafka.common.message.DescribeProducersResponseData.TopicResponse;

/** Handles DescribeProducers (KIP-664), which lists the active producers of any replica. */
public record DescribeProducersHandler(ClientSession session) implements ApiHandler {
    private static final int NONE = -1;

    @Override
    public void handle(KafkaRequest call) {
        DescribeProducersRequestData request = call.read(DescribeProducersRequestData::new);
        var response = new DescribeProducersResponseData();
        FanIn unanswered = new FanIn(() -> call.answer(response));
        // Each partition is described once, so that a small request cannot ask for a huge response.
        Set<PartitionName> seen = new HashSet<>();
        for (TopicRequest topic : request.topics()) {
            var answers = new TopicResponse().setName(topic.name());
            response.topics().add(answers);
            for (int index : topic.partitionIndexes()) {
                var name = new PartitionName(topic.name(), index);
                if (seen.add(name)) {
                    answers.partitions().add(describe(name, unanswered));
                }
            }
        }
        unanswered.done();
    }

    private PartitionResponse describe(PartitionName name, FanIn unanswered) {
        var answer = new PartitionResponse().setPartitionIndex(name.partition());
        Reply<List<ActiveProducer>> reply = unanswered.expect(
                producers -> answer.setActiveProducers(producers.stream()
                        .map(DescribeProducersHandler::stateOf)
                        .toList()),
                failure -> answer.setErrorCode(ApiError.ofPartition(failure).code())
                        .setErrorMessage(ApiError.of(failure).getMessage()));
        session.withPartition(
                name,
                AccessOperation.READ,
                reply,
                partition -> reply.survives(() -> reply.ok(partition.localView().producers())));
        return answer;
    }

    private static ProducerState stateOf(ActiveProducer producer) {
        return new ProducerState()
                .setProducerId(producer.producerId())
                .setProducerEpoch(producer.epoch())
                .setLastSequence(producer.lastSequence().orElse(NONE))
                .setLastTimestamp(producer.lastSeenMs())
                .setCoordinatorEpoch(producer.coordinatorEpoch().orElse(NONE))
                .setCurrentTxnStartOffset(producer.transactionStart().orElse(NONE));
    }
}
