package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.GroupSummary;

/** Kafka's names for the states of a group. */
final class GroupStates {
    static final String GONE = "Dead";

    private GroupStates() {}

    static String nameOf(GroupSummary.State state) {
        return switch (state) {
            case EMPTY -> "Empty";
            case PREPARING_REBALANCE -> "PreparingRebalance";
            case COMPLETING_REBALANCE -> "CompletingRebalance";
            case ASSIGNING -> "Assigning";
            case RECONCILING -> "Reconciling";
            case STABLE -> "Stable";
        };
    }
}
