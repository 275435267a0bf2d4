package io.tideline.sim;

import java.time.Duration;
import java.util.List;

/** Sets wall clocks wrong for a {@link Nemesis}, on one machine at a time. */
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

    /** Call before each turn of the nemesis. */
    void onTurn(boolean anyFaultIsInForce) {
        if (anyFaultIsInForce) {
            lastFaultMs = cluster.nowMs();
        } else if (cluster.nowMs() - lastFaultMs > SETTLE_MS) {
            suspect = null;
        }
    }

    /** Returns whose clock it set. That is the last one again, unless that jump is over for every broker. */
    SimBroker jump(SimBroker wanted) {
        suspect = suspect == null ? wanted : suspect;
        Duration error = cluster.pick(ERRORS);
        suspect.clock().setWrongBy(cluster.random().nextBoolean() ? error : error.negated());
        return suspect;
    }
}
