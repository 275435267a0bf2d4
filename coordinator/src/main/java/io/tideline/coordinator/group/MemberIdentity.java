package io.tideline.coordinator.group;

import org.jspecify.annotations.Nullable;

/**
 * The member identity that a group request claims.
 *
 * @param instanceId a static member's {@code group.instance.id} (KIP-345)
 * @param epoch the member epoch, or under the classic protocol the group's generation
 * @param serial a sequence number that rises with each request of the member, or 0 if the member does not send one
 */
public record MemberIdentity(String memberId, @Nullable String instanceId, int epoch, long serial) {
    /** A caller that is no member: an admin client, or a consumer that assigned its own partitions. */
    public static final MemberIdentity OUTSIDER = new MemberIdentity("", null, -1);

    public MemberIdentity(String memberId, @Nullable String instanceId, int epoch) {
        this(memberId, instanceId, epoch, 0);
    }

    public boolean hasEpoch() {
        return epoch >= 0;
    }

    public boolean isOutsider() {
        return !hasEpoch() && memberId.isEmpty() && instanceId == null;
    }
}
