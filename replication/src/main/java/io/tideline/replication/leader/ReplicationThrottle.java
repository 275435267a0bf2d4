package io.tideline.replication.leader;

import io.tideline.replication.LocalPartition;
import io.tideline.replication.state.PartitionState;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;

/**
 * The throttle on replication to one follower that a reassignment is adding, until it is in sync (KIP-73). As many
 * bytes as producers append are exempt, so the follower catches up at the throttle's rate, and the reassignment ends
 * however busy the partition is.
 */
final class ReplicationThrottle {
    private static final int PERMITS_PER_SECOND = 10;

    private final LocalPartition replica;
    private final int follower;
    private final ReassignmentThrottle throttle;
    private final BooleanSupplier push;
    private long exemptBytes;
    private boolean waiting;
    private OptionalLong permitRate = OptionalLong.empty();

    /** @param push tries to start a read, and says whether one is still under way */
    ReplicationThrottle(LocalPartition replica, int follower, ReassignmentThrottle throttle, BooleanSupplier push) {
        this.replica = replica;
        this.follower = follower;
        this.throttle = throttle;
        this.push = push;
    }

    void onAppended(int bytes) {
        if (rate().isPresent()) {
            exemptBytes += bytes;
        }
    }

    /** How many bytes may be read now. After 0, {@code push} is called once this follower has the broker's permit. */
    int allowance(int wanted) {
        OptionalLong rate = rate();
        if (rate.isEmpty()) {
            return wanted;
        }
        long allowed = permitRate.isPresent() ? Math.max(1, rate.getAsLong() / PERMITS_PER_SECOND) : exemptBytes;
        if (allowed <= 0 && !waiting) {
            waiting = true;
            throttle.acquire(() -> replica.loop().execute(() -> onPermit(rate)));
        }
        return (int) Math.max(0, Math.min(wanted, allowed));
    }

    /** Call this after every read, whatever came of it. */
    void onRead(int bytes) {
        if (permitRate.isPresent()) {
            throttle.release(bytes, permitRate.getAsLong());
            permitRate = OptionalLong.empty();
        } else if (exemptBytes > 0) {
            exemptBytes -= bytes;
        }
    }

    private void onPermit(OptionalLong rate) {
        waiting = false;
        permitRate = rate;
        boolean reading = false;
        try {
            reading = push.getAsBoolean();
        } finally {
            // A replicator that waits for its follower must not keep the permit from the others.
            if (!reading && permitRate.isPresent()) {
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
