package io.tideline.sim;

import java.util.Map;

/**
 * Clients that use a simulated cluster through its faults, and the checks on what they see. To add one, list it in
 * {@link Simulation}. It draws all its randomness from the cluster, and reports a violation with {@link Invariant#broken}.
 */
interface Workload {
    /** The settings that it needs on every broker, beyond what the scenario sets. */
    default Map<String, String> brokerSettings() {
        return Map.of();
    }

    /** Whether its checks hold under this fault. The nemesis leaves out the others. */
    default boolean tolerates(Fault fault) {
        return true;
    }

    /** Creates its topics on a healthy cluster, and starts its clients on lanes of their own. It may let time pass. */
    void start(SimCluster cluster);

    /** Runs after every task, so it must be very cheap when nothing that it watches has changed. */
    void check();

    /**
     * Lets the workload inject a fault of its own, while the nemesis is not in the middle of one. It may let time pass.
     */
    default void betweenFaults() {}

    /** The faults have ended. Clients begin nothing new, and finish what they have begun. */
    void windDown();

    /** Called often after {@link #windDown}. */
    boolean hasFinished();

    /** Called once every workload has finished and every replica is in sync. */
    void checkAtEnd();

    /** How far it got, for the run's digest and for a failure's report. */
    String progress();
}
