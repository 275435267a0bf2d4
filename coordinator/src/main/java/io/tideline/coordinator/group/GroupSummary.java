package io.tideline.coordinator.group;

/** @param protocolType what the members share: {@code consumer} for partitions, or nothing if there never were any */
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
