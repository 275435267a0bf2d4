package io.tideline.log;

import io.tideline.log.config.BrokerClock;
import io.tideline.log.producer.ProducerMemory;
import io.tideline.log.segment.PageCacheWindow;
import java.time.InstantSource;
import java.util.concurrent.Executor;

/**
 * The clock, executor and memory budgets that all the logs of a broker share.
 *
 * @param background runs fsyncs and deletions. A log has at most one task waiting there, and never waits for it.
 */
public record LogContext(BrokerClock clock, Executor background, PageCacheWindow pageCache, ProducerMemory producers) {
    private static final long DEFAULT_PRODUCER_BYTES = 64 << 20;

    public LogContext(BrokerClock clock, Executor background, PageCacheWindow pageCache) {
        this(
                clock,
                background,
                pageCache,
                new ProducerMemory(DEFAULT_PRODUCER_BYTES, ProducerMemory.DEFAULT_RETRY_WINDOW, clock::uptimeMs));
    }

    public LogContext(BrokerClock clock, Executor background) {
        this(clock, background, PageCacheWindow.smallest());
    }

    /** A context for logs that belong to no cluster, and so have only one clock. */
    public LogContext(InstantSource onlyClock, Executor background) {
        this(BrokerClock.trusting(onlyClock), background);
    }
}
