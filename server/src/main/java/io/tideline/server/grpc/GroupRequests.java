package io.tideline.server.grpc;

import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.model.TopicNames;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.v1.CommittedOffset;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchOffsetsRequest;
import io.tideline.v1.HeartbeatRequest;
import io.tideline.v1.Membership;
import io.tideline.v1.TopicPartitions;
import io.tideline.v1.TransactionalProducer;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The validation of the requests of {@code groups.proto}, and their conversion to the coordinator's types. */
final class GroupRequests {
    private static final int DEFAULT_REBALANCE_TIMEOUT_MS = 300_000;
    private static final int MAX_MEMBER_ID_LENGTH = 255;

    private GroupRequests() {}

    static String groupId(String id) {
        if (id.isEmpty()) {
            throw new ApiException(ErrorCode.INVALID_GROUP_ID, "The request names no group.");
        }
        return id;
    }

    static String memberId(String id) {
        require(
                !id.isEmpty() && id.length() <= MAX_MEMBER_ID_LENGTH,
                "member_id must have 1 to " + MAX_MEMBER_ID_LENGTH + " characters.");
        return id;
    }

    /** Returns null for a member that is not static. */
    static @Nullable String instanceId(String id) {
        require(
                id.length() <= MAX_MEMBER_ID_LENGTH,
                "instance_id must have at most " + MAX_MEMBER_ID_LENGTH + " characters.");
        return id.isEmpty() ? null : id;
    }

    static MemberIdentity caller(Membership member) {
        require(member.getMemberEpoch() >= 0, "member_epoch must not be negative.");
        require(member.getSerial() >= 0, "serial must not be negative.");
        return new MemberIdentity(memberId(member.getMemberId()), null, member.getMemberEpoch(), member.getSerial());
    }

    static ConsumerGroupHeartbeat heartbeat(HeartbeatRequest request, String host, int sessionTimeoutMs) {
        MemberIdentity member = caller(request.getMember());
        request.getTopicsList().forEach(TopicNames::check);
        int timeoutMs = request.getRebalanceTimeoutMs();
        require(timeoutMs >= 0, "rebalance_timeout_ms must not be negative.");
        Set<TopicIdPartition> owned = new TreeSet<>();
        for (TopicPartitions topic : limited(request.getOwnedList())) {
            TopicId id = topicId(topic.getTopicId());
            topic.getPartitionsList().forEach(partition -> owned.add(new TopicIdPartition(id, partition)));
        }
        require(member.epoch() > 0 || owned.isEmpty(), "A member that joins owns nothing. Drop every partition first.");
        var update = new ConsumerGroupHeartbeat.Update(
                instanceId(request.getInstanceId()),
                null,
                request.getClientId(),
                host,
                request.getTopicsList(),
                "",
                timeoutMs == 0 ? DEFAULT_REBALANCE_TIMEOUT_MS : timeoutMs,
                null,
                sessionTimeoutMs);
        return new ConsumerGroupHeartbeat(
                member.memberId(), member.epoch(), member.serial(), update, owned, request.getWait());
    }

    static OffsetCommit commit(CommittedOffset offset) {
        require(offset.getOffset() >= 0, "An offset must not be negative.");
        require(offset.getLeaderEpoch() >= 0, "leader_epoch must not be negative. Leave it out if it is unknown.");
        return new OffsetCommit(
                new PartitionName(offset.getTopic(), offset.getPartition()),
                Optional.of(offset.getTopicId()).filter(id -> !id.isEmpty()).map(GroupRequests::topicId),
                offset.getOffset(),
                offset.hasLeaderEpoch() ? OptionalInt.of(offset.getLeaderEpoch()) : OptionalInt.empty(),
                offset.getMetadata(),
                OptionalLong.empty());
    }

    static TxnProducer txnProducer(TransactionalProducer producer) {
        int epoch = producer.getProducerEpoch();
        require(
                !producer.getTransactionalId().isEmpty()
                        && producer.getProducerId() >= 0
                        && epoch >= 0
                        && epoch <= Short.MAX_VALUE,
                "transaction must hold a transactional id, and the producer id and epoch that were given for it.");
        return new TxnProducer(producer.getTransactionalId(), producer.getProducerId(), (short) epoch, true);
    }

    /** Returns the partitions that the request names, or empty if it asks for all. */
    static Optional<List<PartitionName>> partitions(FetchOffsetsRequest request) {
        return request.getPartitionsCount() == 0
                ? Optional.empty()
                : Optional.of(limited(request.getPartitionsList()).stream()
                        .flatMap(topic -> topic.getPartitionsList().stream()
                                .map(partition -> new PartitionName(topic.getTopic(), partition)))
                        .toList());
    }

    /** Checks the total of the inner lists, since {@link RequestLimits} sees only the outer one. */
    private static List<TopicPartitions> limited(List<TopicPartitions> topics) {
        int count =
                topics.stream().mapToInt(TopicPartitions::getPartitionsCount).sum();
        if (count > RequestLimits.MAX_ENTRIES) {
            throw RequestLimits.tooManyEntries(count);
        }
        return topics;
    }

    private static TopicId topicId(String text) {
        try {
            return TopicId.parse(text);
        } catch (IllegalArgumentException malformed) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "'%.40s' is not a topic id. Repeat the one that the broker gave.".formatted(text));
        }
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, otherwise);
        }
    }
}
