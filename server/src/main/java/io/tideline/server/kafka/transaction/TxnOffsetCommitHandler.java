package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.Commit;
import io.tideline.model.Failure;
import io.tideline.replication.TransactionCheck.Claim;
import io.tideline.replication.loop.Reply;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Call;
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
public final class TxnOffsetCommitHandler implements Handler {
    private static final int FIRST_WITH_LOADING = 2;
    private static final int FIRST_WITH_ABORTABLE = 4;
    private static final int FIRST_TO_ADD_ITSELF = 5;
    private static final int FIRST_WITH_TOPIC_IDS = 6;

    private final Client client;

    public TxnOffsetCommitHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
        TxnOffsetCommitRequestData request = call.read(TxnOffsetCommitRequestData::new);
        var response = new TxnOffsetCommitResponseData();
        List<Commit> commits = new ArrayList<>();
        List<TxnOffsetCommitResponsePartition> undecided = new ArrayList<>();
        Optional<Refusal> ofAll = client.lackOf(Operation.WRITE, Resource.transactionalId(request.transactionalId()))
                .or(() -> client.lackOf(Operation.READ, Resource.group(request.groupId())));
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
                } catch (Refusal refusal) {
                    answer.setErrorCode(refusal.code());
                } catch (Failure failure) {
                    answer.setErrorCode(
                            Refusal.ofCoordinator(failure).asLookup().code());
                }
            }
        }
        if (commits.isEmpty()) {
            call.answer(response);
            return;
        }
        var caller = new Caller(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        var claim = new Claim(
                request.transactionalId(),
                request.producerId(),
                request.producerEpoch(),
                call.version() >= FIRST_TO_ADD_ITSELF);
        Reply<String> reply = Reply.of(group -> call.answer(response), failure -> {
            short code = knownIn(call.version(), Refusal.ofCoordinator(failure).error())
                    .code();
            undecided.forEach(answer -> answer.setErrorCode(code));
            call.answer(response);
        });
        client.session().groups().commitInTransaction(request.groupId(), caller, commits, claim, reply);
    }

    private Topic find(TxnOffsetCommitRequestTopic topic, int version) {
        return version >= FIRST_WITH_TOPIC_IDS
                ? client.topic(topic.name(), topic.topicId(), true, Operation.READ)
                        .orElseThrow(() -> Refusal.unknownTopicId(topic.topicId()))
                : client.session().topic(topic.name(), Operation.READ);
    }

    private Commit commitOf(Topic topic, TxnOffsetCommitRequestPartition asked) {
        if (asked.partitionIndex() < 0
                || asked.partitionIndex() >= topic.partitions().size()) {
            throw new Refusal(Errors.UNKNOWN_TOPIC_OR_PARTITION, "There is no such partition.");
        }
        String metadata = Objects.requireNonNullElse(asked.committedMetadata(), "");
        if (!client.session().groups().offsetPolicy().allowsMetadata(metadata)) {
            throw new Refusal(Errors.OFFSET_METADATA_TOO_LARGE, "The metadata exceeds offset.metadata.max.bytes.");
        }
        return new Commit(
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
