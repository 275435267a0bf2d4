package io.tideline.coordinator.cluster.image;

/** How far an operator has taken a broker out of service. It outlasts the broker's restarts. */
public enum DecommissionState {
    /** The broker leads only what no other broker can, and stays in sync, so stopping it moves no leader. */
    DRAINED,
    /** The broker is decommissioned: it is drained, and is to hold no replicas. */
    RETIRED
}
