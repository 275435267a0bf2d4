package io.tideline.replication;

import io.tideline.log.Log;
import io.tideline.log.read.LogSlice;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** How much of a log a consumer sees, as its {@code isolation.level} chooses (KIP-98). */
public enum IsolationLevel {
    /** All that is below the high watermark, whatever becomes of its transaction. */
    READ_UNCOMMITTED,
    /** All that is below the last stable offset, with a list of the aborted transactions to skip. */
    READ_COMMITTED;

    public LogSlice read(Log log, long offset, long maxOffsetExclusive, int maxBytes) throws IOException {
        return this == READ_COMMITTED
                ? log.readCommitted(offset, maxOffsetExclusive, maxBytes)
                : log.read(offset, maxOffsetExclusive, maxBytes);
    }

    /** Returns null if {@link #read} might block. */
    public @Nullable LogSlice tryRead(Log log, long offset, long maxOffsetExclusive, int maxBytes) throws IOException {
        return log.tryRead(offset, maxOffsetExclusive, maxBytes, this == READ_COMMITTED);
    }

    public long endIn(Log log) {
        return this == READ_COMMITTED ? log.lastStableOffset() : log.highWatermark();
    }
}
