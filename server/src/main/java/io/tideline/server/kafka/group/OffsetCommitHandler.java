package io.tideline.server.kafka.group;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.Commit;
import io.tideline.server.access.Denial;
import io.tideline.server.broker.Groups;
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
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/**
 * Handles OffsetCommit. An offset of an unknown partition, or with too much metadata, is rejected individually. The
 * rest are stored together.
 */
public final class OffsetCommitHandler implements Handler {
    private static final int FIRST_WITH_UNKNOWN_GROUP = 9;
    private static final int FIRST_WITH_TOPIC_IDS = 10;
    private static final long BROKERS_RETENTION = -1;

    private final Client client;
    private final Groups groups;

    public OffsetCommitHandler(Client client) {
        this.client = client;
        this.groups = client.session().groups();
    }

    @Override
    public void handle(Call call) {
        OffsetCommitRequestData request = call.read(OffsetCommitRequestData::new);
        boolean byId = call.version() >= FIRST_WITH_TOPIC_IDS;
        var response = new OffsetCommitResponseData();
        List<Commit> commits = new ArrayList<>();
        List<OffsetCommitResponsePartition> known = new ArrayList<>();
        Optional<Refusal> ofAll = client.lackOf(Operation.READ, Resource.group(request.groupId()));
        for (OffsetCommitRequestTopic asked : request.topics()) {
            var answers = new OffsetCommitResponseTopic().setName(asked.name()).setTopicId(asked.topicId());
            response.topics().add(answers);
            Topic topic = null;
            Errors ifMissing = byId ? Errors.UNKNOWN_TOPIC_ID : Errors.UNKNOWN_TOPIC_OR_PARTITION;
            try {
                topic = client.topic(asked.name(), asked.topicId(), byId, Operation.READ)
                        .orElse(null);
            } catch (Denial denial) {
                ifMissing = Refusal.of(denial).error();
            }
            for (OffsetCommitRequestPartition partition : asked.partitions()) {
                int index = partition.partitionIndex();
                var answer = new OffsetCommitResponsePartition().setPartitionIndex(index);
                answers.partitions().add(answer);
                if (ofAll.isPresent()) {
                    answer.setErrorCode(ofAll.get().code());
                } else if (topic == null) {
                    answer.setErrorCode(ifMissing.code());
                } else if (index < 0 || index >= topic.partitions().size()) {
                    answer.setErrorCode(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
                } else {
                    known.add(answer);
                    Commit commit = commitOf(topic, partition, request.retentionTimeMs());
                    if (groups.offsetPolicy().allowsMetadata(commit.metadata())) {
                        commits.add(commit);
                    } else {
                        answer.setErrorCode(Errors.OFFSET_METADATA_TOO_LARGE.code());
                    }
                }
            }
        }
        if (known.isEmpty()) {
            call.answer(response);
            return;
        }
        var caller = new Caller(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        groups.commit(request.groupId(), caller, commits, Outcomes.answering(call, stored -> response, refusal -> {
            short code = call.version() >= FIRST_WITH_UNKNOWN_GROUP
                    ? refusal.code()
                    : refusal.codeWithout(Errors.GROUP_ID_NOT_FOUND, Errors.ILLEGAL_GENERATION);
            known.forEach(answer -> answer.setErrorCode(code));
            return response;
        }));
    }

    private static Commit commitOf(Topic topic, OffsetCommitRequestPartition asked, long retentionMs) {
        return new Commit(
                topic.partitionName(asked.partitionIndex()),
                Optional.of(topic.id()),
                asked.committedOffset(),
                asked.committedLeaderEpoch() < 0 ? OptionalInt.empty() : OptionalInt.of(asked.committedLeaderEpoch()),
                Objects.requireNonNullElse(asked.committedMetadata(), ""),
                retentionMs == BROKERS_RETENTION ? OptionalLong.empty() : OptionalLong.of(retentionMs));
    }
}
