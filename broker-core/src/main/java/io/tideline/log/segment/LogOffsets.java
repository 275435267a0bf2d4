package io.tideline.log.segment;

import java.util.function.LongSupplier;

/** The marks on a log. Each has one writer at a time and may be read by anyone. */
public final class LogOffsets {
    public volatile long start;
    public volatile long end;
    public volatile long highWatermark;
    public volatile long flushed;
    /** The base of the first segment whose indexes and name may not be durable. Those before it are sealed and done. */
    public volatile long firstUnsyncedBase;

    public volatile long cleaned;
    public volatile long tombstoneHorizon;
    /** What the log had flushed before its end was damaged. It stays on record, so that a restart finds the loss again. */
    public volatile long lostUpTo;

    private final LongSupplier firstUnstableOffset;

    public LogOffsets(LongSupplier firstUnstableOffset) {
        this.firstUnstableOffset = firstUnstableOffset;
    }

    public long lastStable() {
        // The high watermark is read first, because a transaction that begins after that lies above it.
        long committed = highWatermark;
        return Math.max(start, Math.min(committed, firstUnstableOffset.getAsLong()));
    }

    public long recoveryPoint() {
        return Math.max(flushed, lostUpTo);
    }

    /** The start as it may be checkpointed: what lies below must have left its epochs on the disk. */
    public long durableStart() {
        return Math.min(start, recoveryPoint());
    }

    /** The high watermark as it may be checkpointed, so that no power loss leaves the log shorter than its checkpoint. */
    public long durableHighWatermark() {
        return Math.min(highWatermark, recoveryPoint());
    }

    /** Withdraws every claim about what lies above the offset. */
    public void lowerTo(long offset) {
        flushed = Math.min(flushed, offset);
        cleaned = Math.min(cleaned, offset);
        tombstoneHorizon = Math.min(tombstoneHorizon, offset);
        highWatermark = Math.max(start, Math.min(highWatermark, offset));
        lostUpTo = 0;
    }
}
