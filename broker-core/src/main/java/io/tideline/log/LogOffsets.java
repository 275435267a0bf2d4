package io.tideline.log;

import java.util.function.LongSupplier;

/** The marks on a log. Each has one writer at a time and may be read by anyone. */
final class LogOffsets {
    volatile long start;
    volatile long end;
    volatile long highWatermark;
    volatile long flushed;
    /** The base of the first segment whose indexes and name may not be durable. Those before it are sealed and done. */
    volatile long settled;

    volatile long cleaned;
    volatile long tombstoneHorizon;
    /** What the log had flushed before its end was damaged. It stays on record, so that a restart finds the loss again. */
    volatile long lostUpTo;

    private final LongSupplier firstUnstableOffset;

    LogOffsets(LongSupplier firstUnstableOffset) {
        this.firstUnstableOffset = firstUnstableOffset;
    }

    long lastStable() {
        // The high watermark is read first, because a transaction that begins after that lies above it.
        long committed = highWatermark;
        return Math.max(start, Math.min(committed, firstUnstableOffset.getAsLong()));
    }

    long recoveryPoint() {
        return Math.max(flushed, lostUpTo);
    }

    /** The start as it may be checkpointed: what lies below must have left its epochs on the disk. */
    long durableStart() {
        return Math.min(start, recoveryPoint());
    }

    /** The high watermark as it may be checkpointed, so that no power loss leaves the log shorter than its checkpoint. */
    long durableHighWatermark() {
        return Math.min(highWatermark, recoveryPoint());
    }

    /** Withdraws every claim about what lies above the offset. */
    void lowerClaimsTo(long offset) {
        flushed = Math.min(flushed, offset);
        cleaned = Math.min(cleaned, offset);
        tombstoneHorizon = Math.min(tombstoneHorizon, offset);
        highWatermark = Math.max(start, Math.min(highWatermark, offset));
        lostUpTo = 0;
    }
}
