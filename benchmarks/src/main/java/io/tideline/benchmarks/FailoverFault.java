package io.tideline.benchmarks;

import io.tideline.testkit.cluster.ClusterLinks;
import java.io.IOException;
import java.util.Locale;

/** The faults that the failover benchmark injects. Every victim leads a third of the partitions. */
enum FailoverFault {
    /** SIGKILL of a broker that is not the controller. */
    KILL,
    KILL_CONTROLLER,
    SIGTERM,
    SIGSTOP,
    /** Cuts a broker off from the others and ZooKeeper, and in every second trial from the clients too. */
    PARTITION,
    /** Cuts the link between two brokers. */
    CUT_LINK,
    KILL_1000;

    /** The cluster that a fault needs. Faults with the same needs share one. */
    record Stage(int partitions, boolean proxied) {}

    Stage stage() {
        return new Stage(
                this == KILL_1000 ? 1_000 : BenchmarkWorkload.PARTITIONS, this == PARTITION || this == CUT_LINK);
    }

    boolean isTriedOnKafka() {
        return this != KILL_CONTROLLER && !stage().proxied();
    }

    /** Whether the victim's connections stay open while it answers nothing. */
    boolean leavesRequestsHanging() {
        return this == SIGSTOP || this == PARTITION;
    }

    int victim(Testbed testbed, int trial) throws InterruptedException {
        return switch (this) {
            case KILL -> after(testbed.controller(), 1 + trial % 2);
            case KILL_CONTROLLER -> testbed.controller();
            default -> after(1, trial);
        };
    }

    /** Ends a fault. */
    interface Repair {
        void run() throws IOException, InterruptedException;
    }

    /** Returns once the fault is in force. */
    Repair inject(Testbed testbed, int victim, int trial) throws IOException, InterruptedException {
        return switch (this) {
            case KILL, KILL_CONTROLLER, KILL_1000 -> {
                testbed.cluster().kill(victim);
                yield () -> testbed.restart(victim);
            }
            case SIGTERM -> {
                testbed.cluster().stop(victim);
                yield () -> testbed.restart(victim);
            }
            case SIGSTOP -> testbed.cluster().pause(victim)::heal;
            case PARTITION -> {
                ClusterLinks proxies = testbed.tideline().orElseThrow().links();
                yield (trial % 2 == 0 ? proxies.isolate(victim) : proxies.isolateFromCluster(victim))::heal;
            }
            case CUT_LINK -> testbed.tideline().orElseThrow().links().cutLink(victim, after(victim, 1))::heal;
        };
    }

    private static int after(int broker, int steps) {
        return (broker - 1 + steps) % Testbed.BROKERS + 1;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
