package io.tideline.log;

import java.time.InstantSource;
import java.util.concurrent.Executor;

/**
 * What all the logs of a broker share.
 *
 * @param background runs fsyncs and deletions. A log has at most one task waiting there, and never waits for it.
 */
public record LogContext(BrokerClock clock, Executor background, PageCacheWindow pageCache) {
    public LogContext(BrokerClock clock, Executor background) {
        this(clock, background, PageCacheWindow.smallest());
    }

    /** For logs that belong to no cluster, and so have one clock to go by. */
    public LogContext(InstantSource onlyClock, Executor background) {
        this(BrokerClock.trusting(onlyClock), background);
    }
}
