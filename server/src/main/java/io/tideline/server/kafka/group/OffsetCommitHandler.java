package io.tideline.server.kafka.group;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.server.access.AuthorizationException;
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
public record OffsetCommitHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_UNKNOWN_GROUP = 9;
    private static final int FIRST_WITH_TOPIC_IDS = 10;
    private static final long BROKERS_RETENTION = -1;

    @Override
    public void handle(KafkaRequest call) {
        OffsetCommitRequestData request = call.read(OffsetCommitRequestData::new);
        boolean byId = call.version() >= FIRST_WITH_TOPIC_IDS;
        var response = new OffsetCommitResponseData();
        List<OffsetCommit> commits = new ArrayList<>();
        List<OffsetCommitResponsePartition> known = new ArrayList<>();
        Optional<ApiError> ofAll = client.lackOf(AccessOperation.READ, AccessResource.group(request.groupId()));
        for (OffsetCommitRequestTopic asked : request.topics()) {
            var answers = new OffsetCommitResponseTopic().setName(asked.name()).setTopicId(asked.topicId());
            response.topics().add(answers);
            TopicImage topic = null;
            Errors ifMissing = byId ? Errors.UNKNOWN_TOPIC_ID : Errors.UNKNOWN_TOPIC_OR_PARTITION;
            try {
                topic = client.topic(asked.name(), asked.topicId(), byId, AccessOperation.READ)
                        .orElse(null);
            } catch (AuthorizationException denial) {
                ifMissing = ApiError.of(denial).error();
            }
            for (OffsetCommitRequestPartition partition : asked.partitions()) {
                int index = partition.partitionIndex();
                var answer = new OffsetCommitResponsePartition().setPartitionIndex(index);
                answers.partitions().add(answer);
                if (ofAll.isPresent()) {
                    answer.setErrorCode(ofAll.get().code());
                } else if (topic == null) {
                    answer.setErrorCode(ifMissing.code());
                } else if (!topic.hasPartition(index)) {
                    answer.setErrorCode(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
                } else {
                    known.add(answer);
                    OffsetCommit commit = commitOf(topic, partition, request.retentionTimeMs());
                    if (client.groups().offsetPolicy().allowsMetadata(commit.metadata())) {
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
        var caller =
                new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        client.groups()
                .commit(
                        request.groupId(),
                        caller,
                        commits,
                        ResponseCallbacks.answering(call, stored -> response, refusal -> {
                            short code = call.version() >= FIRST_WITH_UNKNOWN_GROUP
                                    ? refusal.code()
                                    : refusal.codeWithout(Errors.GROUP_ID_NOT_FOUND, Errors.ILLEGAL_GENERATION);
                            known.forEach(answer -> answer.setErrorCode(code));
                            return response;
                        }));
    }

    private static OffsetCommit commitOf(TopicImage topic, OffsetCommitRequestPartition asked, long retentionMs) {
        return new OffsetCommit(
                topic.partitionName(asked.partitionIndex()),
                Optional.of(topic.id()),
                asked.committedOffset(),
                asked.committedLeaderEpoch() < 0 ? OptionalInt.empty() : OptionalInt.of(asked.committedLeaderEpoch()),
                Objects.requireNonNullElse(asked.committedMetadata(), ""),
                retentionMs == BROKERS_RETENTION ? OptionalLong.empty() : OptionalLong.of(retentionMs));
    }
}
