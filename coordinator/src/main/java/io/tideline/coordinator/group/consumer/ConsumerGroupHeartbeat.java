package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A member's heartbeat, over gRPC or Kafka's ConsumerGroupHeartbeat. A null field is unchanged since the last one.
 *
 * @param epoch the member epoch, or 0 to join
 * @param serial a sequence number that rises with each request of the member, or 0 if the member does not send one
 * @param mayWait whether the response may be held while the assignment is unchanged (a long poll)
 */
public record ConsumerGroupHeartbeat(
        String memberId,
        int epoch,
        long serial,
        Update update,
        @Nullable Set<TopicIdPartition> owned,
        boolean mayWait) {
    /**
     * @param pattern one that {@link TopicPattern#compile} takes, or empty to drop it
     * @param sessionTimeoutMs the member's own, or 0 for the group's
     */
    public record Update(
            @Nullable String instanceId,
            @Nullable String rackId,
            String clientId,
            String host,
            @Nullable List<String> topics,
            @Nullable String pattern,
            @Nullable Integer rebalanceTimeoutMs,
            @Nullable Assignor assignor,
            int sessionTimeoutMs) {
        ConsumerMemberMetadata applyTo(ConsumerMemberMetadata old) {
            return new ConsumerMemberMetadata(
                    instanceId == null ? old.instanceId() : instanceId,
                    rackId == null ? old.rackId() : rackId,
                    clientId,
                    host,
                    new Subscription(
                            topics == null ? old.subscription().topics() : List.copyOf(new TreeSet<>(topics)),
                            Objects.requireNonNullElse(
                                    pattern, old.subscription().pattern())),
                    Objects.requireNonNullElse(rebalanceTimeoutMs, old.rebalanceTimeoutMs()),
                    assignor == null ? old.assignor() : assignor,
                    sessionTimeoutMs,
                    null);
        }
    }

    /**
     * A heartbeat's response.
     *
     * @param assigned all the partitions that the member may read
     * @param mayHaveChanged whether those may differ from what the member last received
     */
    public record Answer(int epoch, Set<TopicIdPartition> assigned, boolean mayHaveChanged) {}

    boolean joins() {
        return epoch == 0;
    }
}
