package io.tideline.replication.manager;

import io.tideline.log.cleaner.ExpiredSegments;
import io.tideline.loop.Loop;
import io.tideline.model.PartitionName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The logger of what retention removes on one broker. It writes a line for each removal up to a limit a minute, and
 * then their sum. Thread-safe.
 */
final class RetentionLog {
    static final int MAX_LINES = 200;
    static final long PERIOD_MS = 60_000;

    private static final Logger LOG = LoggerFactory.getLogger(RetentionLog.class);

    private final Loop timer;
    private long removals;
    private long unlistedBytes;

    RetentionLog(Loop timer) {
        this.timer = timer;
    }

    synchronized void onRemoved(PartitionName partition, ExpiredSegments removed) {
        if (removals++ == 0) {
            timer.schedule(PERIOD_MS, this::endPeriod);
        }
        boolean listed = removals <= MAX_LINES;
        unlistedBytes += listed ? 0 : removed.bytes();
        (listed ? LOG.atInfo() : LOG.atDebug())
                .log(
                        "Retention removed offsets {} to {} of {}, {} bytes, by {}",
                        removed.startOffset(),
                        removed.endOffset() - 1,
                        partition,
                        removed.bytes(),
                        String.join(" and ", removed.limits()));
    }

    private synchronized void endPeriod() {
        if (removals > MAX_LINES) {
            LOG.info(
                    "Retention made {} more removals in the last minute, of {} bytes. Level DEBUG lists them",
                    removals - MAX_LINES,
                    unlistedBytes);
        }
        removals = 0;
        unlistedBytes = 0;
    }
}
