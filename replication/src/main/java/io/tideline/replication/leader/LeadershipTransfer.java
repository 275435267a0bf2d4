package io.tideline.replication.leader;

import io.tideline.replication.state.PartitionState;
import java.util.OptionalInt;

/**
 * The preparation for a leadership transfer in a controlled shutdown. It keeps the other followers behind the
 * transferee, the one that the controller will most likely elect. A follower that got further would have to truncate,
 * with an fsync, before the transferee could commit anything.
 *
 * <p>Only speed depends on the guess. The transferee is in sync, so what it lacks could not be committed anyway.
 */
final class LeadershipTransfer {
    private final int leaderId;
    private final IsrTracker isr;
    private OptionalInt transferee = OptionalInt.empty();

    LeadershipTransfer(int leaderId, IsrTracker isr) {
        this.leaderId = leaderId;
        this.isr = isr;
    }

    /** @return whether the transferee has changed */
    boolean onState(PartitionState state, boolean stopping) {
        OptionalInt before = transferee;
        transferee = stopping ? firstFollowerInSync(state) : OptionalInt.empty();
        return !transferee.equals(before);
    }

    boolean isTransferee(int follower) {
        return transferee.isPresent() && transferee.getAsInt() == follower;
    }

    /**
     * How far to replicate to this follower. The limit outlasts the transferee's subscription, which its election ends.
     */
    long limitFor(int follower, long leaderEnd) {
        return transferee.isEmpty() || isTransferee(follower)
                ? leaderEnd
                : Math.min(leaderEnd, isr.endOffsetOf(transferee.getAsInt()));
    }

    private OptionalInt firstFollowerInSync(PartitionState state) {
        for (int broker : state.replicas()) {
            if (broker != leaderId && state.isr().contains(broker)) {
                return OptionalInt.of(broker);
            }
        }
        return OptionalInt.empty();
    }
}
