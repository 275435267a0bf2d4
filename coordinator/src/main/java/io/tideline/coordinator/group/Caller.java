package io.tideline.coordinator.group;

import org.jspecify.annotations.Nullable;

/**
 * Who says that they commit or fetch.
 *
 * @param instanceId a static member's own name
 * @param epoch the member's epoch, or under the classic protocol the group's generation
 * @param serial rises with each request that the member sends. 0 if it does not count them
 */
public record Caller(String memberId, @Nullable String instanceId, int epoch, long serial) {
    /** An operator, or a consumer that chose its own partitions. */
    public static final Caller OUTSIDER = new Caller("", null, -1);

    public Caller(String memberId, @Nullable String instanceId, int epoch) {
        this(memberId, instanceId, epoch, 0);
    }

    public boolean hasEpoch() {
        return epoch >= 0;
    }

    public boolean isOutsider() {
        return !hasEpoch() && memberId.isEmpty() && instanceId == null;
    }
}
