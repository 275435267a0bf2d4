package io.tideline.sim;

import java.util.Map;

/**
 * Clients that use a simulated cluster through its faults, and the checks on what they see. To add one, list it in
 * {@link Simulation}. It draws all its randomness from the cluster, and reports a violation with {@link Invariant#broken}.
 */
interface Workload {
    /** What it needs of every broker, beyond what the scenario sets. */
    default Map<String, String> brokerSettings() {
        return Map.of();
    }

    /** Whether its checks hold under this fault. The nemesis leaves out the others. */
    default boolean tolerates(Fault fault) {
        return true;
    }

    /** On a healthy cluster: creates its topics and starts its clients, on lanes of their own. It may let time pass. */
    void start(SimCluster cluster);

    /** After every task, so it must cost next to nothing when nothing that it watches has changed. */
    void check();

    /** Its turn to inject a fault of its own, while the nemesis is not in the middle of one. It may let time pass. */
    default void betweenFaults() {}

    /** The faults have ended. Clients begin nothing new, and finish what they have begun. */
    void windDown();

    /** Asked often from then on. */
    boolean hasFinished();

    /** Once every workload has finished and every replica is in sync. */
    void checkAtEnd();

    /** How far it got, for the run's digest and for a failure's report. */
    String progress();
}
