package io.tideline.client.internal.cluster;

import io.tideline.model.ApiException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A rate-limited warning that says why a client has been retrying for seconds. An ordinary failover logs nothing. */
public final class StallLog {
    private static final Logger LOG = LoggerFactory.getLogger(StallLog.class);
    private static final long WARN_AFTER_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long REPEAT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private long loggedAt = System.nanoTime() - REPEAT_NANOS;

    public void stalled(Object subject, ApiException cause, long since, long now) {
        if (now - since >= WARN_AFTER_NANOS && now - loggedAt >= REPEAT_NANOS) {
            loggedAt = now;
            LOG.warn("Still retrying {}: {}", subject, cause.getMessage());
        }
    }
}
