package io.tideline.server.access;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The log of authentication and authorization failures. Clients control their text and rate, so it sanitizes the lines
 * and limits their number. Thread-safe.
 */
public final class RefusalLog {
    private static final Logger LOG = LoggerFactory.getLogger(RefusalLog.class);
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int LINES_PER_PERIOD = 1_000;
    private static final int MAX_LINE_LENGTH = 1_000;

    // Guarded by this.
    private final Set<String> logged = new HashSet<>();
    private long periodStart = System.nanoTime();
    private long leftOut;

    /** Logs a failure, unless the same line has been logged in this period. */
    public synchronized void refused(String whom, String why) {
        if (System.nanoTime() - periodStart > PERIOD_NANOS) {
            if (leftOut > 0) {
                LOG.warn("{} more refusals were too many to log", leftOut);
            }
            logged.clear();
            periodStart = System.nanoTime();
            leftOut = 0;
        }
        String line = LogText.oneLine(whom + ": " + why, MAX_LINE_LENGTH);
        if (logged.size() == LINES_PER_PERIOD) {
            leftOut++;
        } else if (logged.add(line)) {
            LOG.warn("Refused {}", line);
        }
    }
}
