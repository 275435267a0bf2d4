package io.tideline.coordinator.cluster.view;

/** How far an operator has taken a broker out of service. It outlasts the broker's restarts. */
public enum Withdrawal {
    /** It leads only what no other broker can, and stays in sync, so stopping it moves nothing. */
    DRAINED,
    /** Drained, and to hold no replicas. */
    RETIRED
}
