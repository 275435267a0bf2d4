package io.tideline.log.producer;

import io.tideline.log.format.SnapshotEntry;
import java.util.List;

/**
 * The range of ids of the producers that a partition had to drop while they might still retry. A batch from an unknown
 * producer in that range could be a retry, and has to wait. Not thread-safe.
 *
 * <p>A snapshot holds the two ends of the range as producers with no epoch and no batch, which any reader can load.
 */
final class DroppedProducers {
    private static final short NONE = -1;

    private long lowestId;
    private long highestId;
    private long untilUptimeMs = Long.MIN_VALUE;

    static boolean isEndOfRange(SnapshotEntry entry) {
        return entry.epoch() == NONE && entry.lastOffset() == NONE && entry.transactionStart() == NONE;
    }

    void add(long producerId, long mayRetryUntilMs, long uptimeMs) {
        boolean extend = uptimeMs < untilUptimeMs;
        lowestId = extend ? Math.min(lowestId, producerId) : producerId;
        highestId = extend ? Math.max(highestId, producerId) : producerId;
        untilUptimeMs = Math.max(untilUptimeMs, mayRetryUntilMs);
    }

    boolean mayInclude(long producerId, long uptimeMs) {
        return uptimeMs < untilUptimeMs && producerId >= lowestId && producerId <= highestId;
    }

    void clear() {
        untilUptimeMs = Long.MIN_VALUE;
    }

    void addTo(List<SnapshotEntry> entries, long uptimeMs) {
        if (uptimeMs < untilUptimeMs) {
            entries.add(new SnapshotEntry(lowestId, NONE, NONE, NONE, 0, 0, NONE, NONE));
            entries.add(new SnapshotEntry(highestId, NONE, NONE, NONE, 0, 0, NONE, NONE));
        }
    }
}
