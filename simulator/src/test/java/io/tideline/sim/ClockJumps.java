package io.tideline.sim;

import java.time.Duration;
import java.util.List;

/** The wall clock faults of a {@link Nemesis}, which affect one machine at a time. */
final class ClockJumps {
    private static final List<Duration> ERRORS =
            List.of(Duration.ofSeconds(20), Duration.ofMinutes(30), Duration.ofDays(8), Duration.ofDays(53 * 365));

    /** After this long without a fault, no broker has a wrong reading left, nor a heartbeat with one in a queue. */
    private static final long SETTLE_MS = 4_000;

    private final SimCluster cluster;
    private SimBroker suspect;
    private long lastFaultMs;

    ClockJumps(SimCluster cluster) {
        this.cluster = cluster;
    }

    /** Call it before each step of the nemesis. */
    void onTurn(boolean anyFaultIsInForce) {
        if (anyFaultIsInForce) {
            lastFaultMs = cluster.nowMs();
        } else if (cluster.nowMs() - lastFaultMs > SETTLE_MS) {
            suspect = null;
        }
    }

    /**
     * Returns the broker whose clock it set. That is the previous one again, until every broker has got over that jump.
     */
    SimBroker jump(SimBroker wanted) {
        suspect = suspect == null ? wanted : suspect;
        Duration error = cluster.pick(ERRORS);
        suspect.clock().setWrongBy(cluster.random().nextBoolean() ? error : error.negated());
        return suspect;
    }
}
