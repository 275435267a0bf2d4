package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData.TxnOffsetCommitResponsePartition;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData.TxnOffsetCommitResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/** Handles TxnOffsetCommit. An invalid offset is rejected individually. The others succeed or fail together. */
public record TxnOffsetCommitHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_LOADING = 2;
    private static final int FIRST_WITH_ABORTABLE = 4;
    private static final int FIRST_TO_ADD_ITSELF = 5;
    private static final int FIRST_WITH_TOPIC_IDS = 6;

    @Override
    public void handle(KafkaRequest call) {
        TxnOffsetCommitRequestData request = call.read(TxnOffsetCommitRequestData::new);
        var response = new TxnOffsetCommitResponseData();
        List<OffsetCommit> commits = new ArrayList<>();
        List<TxnOffsetCommitResponsePartition> undecided = new ArrayList<>();
        Optional<ApiError> ofAll = client.lackOf(
                        AccessOperation.WRITE, AccessResource.transactionalId(request.transactionalId()))
                .or(() -> client.lackOf(AccessOperation.READ, AccessResource.group(request.groupId())));
        for (TxnOffsetCommitRequestTopic topic : request.topics()) {
            var answers =
                    new TxnOffsetCommitResponseTopic().setName(topic.name()).setTopicId(topic.topicId());
            response.topics().add(answers);
            for (TxnOffsetCommitRequestPartition asked : topic.partitions()) {
                var answer = new TxnOffsetCommitResponsePartition().setPartitionIndex(asked.partitionIndex());
                answers.partitions().add(answer);
                if (ofAll.isPresent()) {
                    answer.setErrorCode(
                            knownIn(call.version(), ofAll.get().error()).code());
                    continue;
                }
                try {
                    commits.add(commitOf(find(topic, call.version()), asked));
                    undecided.add(answer);
                } catch (ApiError refusal) {
                    answer.setErrorCode(refusal.code());
                } catch (ApiException failure) {
                    answer.setErrorCode(
                            ApiError.ofCoordinator(failure).asLookup().code());
                }
            }
        }
        if (commits.isEmpty()) {
            call.answer(response);
            return;
        }
        var caller =
                new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        var producer = new TxnProducer(
                request.transactionalId(),
                request.producerId(),
                request.producerEpoch(),
                call.version() >= FIRST_TO_ADD_ITSELF);
        Reply<String> reply = Reply.of(group -> call.answer(response), failure -> {
            short code = knownIn(call.version(), ApiError.ofCoordinator(failure).error())
                    .code();
            undecided.forEach(answer -> answer.setErrorCode(code));
            call.answer(response);
        });
        client.groups().commitInTransaction(request.groupId(), caller, commits, producer, reply);
    }

    private TopicImage find(TxnOffsetCommitRequestTopic topic, int version) {
        return version >= FIRST_WITH_TOPIC_IDS
                ? client.topic(topic.name(), topic.topicId(), true, AccessOperation.READ)
                        .orElseThrow(() -> ApiError.unknownTopicId(topic.topicId()))
                : client.session().topic(topic.name(), AccessOperation.READ);
    }

    private OffsetCommit commitOf(TopicImage topic, TxnOffsetCommitRequestPartition asked) {
        if (!topic.hasPartition(asked.partitionIndex())) {
            throw new ApiError(Errors.UNKNOWN_TOPIC_OR_PARTITION, "There is no such partition.");
        }
        String metadata = Objects.requireNonNullElse(asked.committedMetadata(), "");
        if (!client.groups().offsetPolicy().allowsMetadata(metadata)) {
            throw new ApiError(Errors.OFFSET_METADATA_TOO_LARGE, "The metadata exceeds offset.metadata.max.bytes.");
        }
        return new OffsetCommit(
                topic.partitionName(asked.partitionIndex()),
                Optional.of(topic.id()),
                asked.committedOffset(),
                asked.committedLeaderEpoch() < 0 ? OptionalInt.empty() : OptionalInt.of(asked.committedLeaderEpoch()),
                metadata,
                OptionalLong.empty());
    }

    private static Errors knownIn(int version, Errors error) {
        return switch (error) {
            case COORDINATOR_LOAD_IN_PROGRESS ->
                version >= FIRST_WITH_LOADING ? error : Errors.COORDINATOR_NOT_AVAILABLE;
            case TRANSACTION_ABORTABLE -> version >= FIRST_WITH_ABORTABLE ? error : Errors.INVALID_TXN_STATE;
            case GROUP_ID_NOT_FOUND, STALE_MEMBER_EPOCH ->
                version >= FIRST_WITH_TOPIC_IDS ? error : Errors.ILLEGAL_GENERATION;
            default -> error;
        };
    }
}
