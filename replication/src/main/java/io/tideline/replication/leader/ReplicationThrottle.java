package io.tideline.replication.leader;

import io.tideline.replication.LocalPartition;
import io.tideline.replication.state.PartitionState;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;

/**
 * Holds back the feed of a replica that a throttled move is adding, until it is in sync. As many bytes as producers
 * append go free, so the replica gains on its leader at the move's rate, and a move ends however busy the partition is.
 */
final class ReplicationThrottle {
    private static final int TURNS_PER_SECOND = 10;

    private final LocalPartition replica;
    private final int follower;
    private final ReassignmentThrottle throttle;
    private final BooleanSupplier push;
    private long freeBytes;
    private boolean waiting;
    private OptionalLong turnRate = OptionalLong.empty();

    /** @param push tries to start a read, and says whether one is still under way */
    ReplicationThrottle(LocalPartition replica, int follower, ReassignmentThrottle throttle, BooleanSupplier push) {
        this.replica = replica;
        this.follower = follower;
        this.throttle = throttle;
        this.push = push;
    }

    void onAppended(int bytes) {
        if (rate().isPresent()) {
            freeBytes += bytes;
        }
    }

    /** How much may be read now. After 0, the feed is pushed again in its turn. */
    int allowance(int wanted) {
        OptionalLong rate = rate();
        if (rate.isEmpty()) {
            return wanted;
        }
        long allowed = turnRate.isPresent() ? Math.max(1, rate.getAsLong() / TURNS_PER_SECOND) : freeBytes;
        if (allowed <= 0 && !waiting) {
            waiting = true;
            throttle.awaitTurn(() -> replica.loop().execute(() -> onTurn(rate)));
        }
        return (int) Math.max(0, Math.min(wanted, allowed));
    }

    /** After every read, whatever came of it. */
    void onRead(int bytes) {
        if (turnRate.isPresent()) {
            throttle.endTurn(bytes, turnRate.getAsLong());
            turnRate = OptionalLong.empty();
        } else if (freeBytes > 0) {
            freeBytes -= bytes;
        }
    }

    private void onTurn(OptionalLong rate) {
        waiting = false;
        turnRate = rate;
        boolean reading = false;
        try {
            reading = push.getAsBoolean();
        } finally {
            // A feed that waits for its follower must not keep the others waiting too.
            if (!reading && turnRate.isPresent()) {
                onRead(0);
            }
        }
    }

    private OptionalLong rate() {
        PartitionState state = replica.state();
        return state.reassignment().isPresent()
                        && state.reassignment().get().adds(follower)
                        && !state.isr().contains(follower)
                ? state.reassignment().get().bytesPerSecond()
                : OptionalLong.empty();
    }
}
