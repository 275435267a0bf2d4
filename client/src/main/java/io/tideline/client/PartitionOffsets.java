package io.tideline.client;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** A partition's offsets, as its leader knows them. */
public final class PartitionOffsets {
    private final io.tideline.v1.PartitionOffsets offsets;

    PartitionOffsets(io.tideline.v1.PartitionOffsets offsets) {
        this.offsets = offsets;
    }

    public long logStartOffset() {
        return offsets.getLogStartOffset();
    }

    /** One past the last committed record. */
    public long highWatermark() {
        return offsets.getHighWatermark();
    }

    /** One past the last record that belongs to no open transaction. */
    public long lastStableOffset() {
        return offsets.getLastStableOffset();
    }

    /** Log end offsets in broker id order, for the leader and each follower that has reported to it. */
    public Map<Integer, Long> endOffsets() {
        return Collections.unmodifiableMap(new TreeMap<>(offsets.getEndOffsetsMap()));
    }

    @Override
    public String toString() {
        return "start %d, high watermark %d, ends %s".formatted(logStartOffset(), highWatermark(), endOffsets());
    }
}
