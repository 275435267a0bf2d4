package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.PartitionId;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A member's call, in either protocol. Whatever is null is as it was in the member's last call.
 *
 * @param epoch 0 joins
 * @param serial rises with each request that the member sends. 0 if it does not count them
 * @param mayWait lets the answer be held while it would be no news
 */
public record Heartbeat(
        String memberId,
        int epoch,
        long serial,
        Update update,
        @Nullable Set<PartitionId> owned,
        boolean mayWait) {
    /** @param pattern one that {@link TopicPattern#compile} takes, or empty to drop it */
    public record Update(
            @Nullable String instanceId,
            @Nullable String rackId,
            String clientId,
            String host,
            @Nullable List<String> topics,
            @Nullable String pattern,
            @Nullable Integer rebalanceTimeoutMs,
            @Nullable Assignor assignor) {
        Profile applyTo(Profile old) {
            return new Profile(
                    instanceId == null ? old.instanceId() : instanceId,
                    rackId == null ? old.rackId() : rackId,
                    clientId,
                    host,
                    new Subscription(
                            topics == null ? old.subscription().topics() : List.copyOf(new TreeSet<>(topics)),
                            Objects.requireNonNullElse(
                                    pattern, old.subscription().pattern())),
                    Objects.requireNonNullElse(rebalanceTimeoutMs, old.rebalanceTimeoutMs()),
                    assignor == null ? old.assignor() : assignor);
        }
    }

    /**
     * @param assigned all that the member may read
     * @param isNews whether that may differ from what the member last heard
     */
    public record Answer(int epoch, Set<PartitionId> assigned, boolean isNews) {}

    boolean joins() {
        return epoch == 0;
    }
}
