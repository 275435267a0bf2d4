package io.tideline.replication.leader;

import io.tideline.replication.state.PartitionState;
import java.util.OptionalInt;

/**
 * Keeps the followers of a stopping leader behind its heir, the one that the controller will most likely elect. A follower
 * that got further would have to truncate, with an fsync, before the heir could commit anything.
 *
 * <p>Only speed depends on the guess. The heir is in sync, so what it lacks could not be committed anyway.
 */
final class LeadershipTransfer {
    private final int leaderId;
    private final IsrTracker isr;
    private OptionalInt transferee = OptionalInt.empty();

    LeadershipTransfer(int leaderId, IsrTracker isr) {
        this.leaderId = leaderId;
        this.isr = isr;
    }

    /** @return whether the heir has changed */
    boolean onState(PartitionState state, boolean stopping) {
        OptionalInt before = transferee;
        transferee = stopping ? firstFollowerInSync(state) : OptionalInt.empty();
        return !transferee.equals(before);
    }

    boolean isTransferee(int follower) {
        return transferee.isPresent() && transferee.getAsInt() == follower;
    }

    /** How far this follower may be fed. The limit outlasts the heir's subscription, which ends when it is elected. */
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
