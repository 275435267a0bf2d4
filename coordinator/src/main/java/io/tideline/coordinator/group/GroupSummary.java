package io.tideline.coordinator.group;

/**
 * A group as ListGroups shows it.
 *
 * @param protocolType {@code consumer} for a group of consumers, or empty if the group never had members
 */
public record GroupSummary(String id, Kind kind, String protocolType, State state, int memberCount) {
    public enum Kind {
        CLASSIC,
        CONSUMER
    }

    public enum State {
        EMPTY,
        PREPARING_REBALANCE,
        COMPLETING_REBALANCE,
        ASSIGNING,
        RECONCILING,
        STABLE
    }

    static GroupSummary ofOffsetsOnly(String id) {
        return new GroupSummary(id, Kind.CLASSIC, "", State.EMPTY, 0);
    }
}
