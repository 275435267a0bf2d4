package io.tideline.client.internal.cluster;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** The exponential backoff between retries. It starts short and stays short, because an election takes milliseconds. */
public final class Backoff {
    private static final long FIRST_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long MAX_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private long nextNanos = FIRST_NANOS;

    /**
     * Returns the next pause, less up to a fifth of jitter, so that clients that failed together do not retry together.
     */
    public long nextNanos() {
        long nanos = nextNanos;
        nextNanos = Math.min(MAX_NANOS, nanos + nanos / 2);
        return nanos - ThreadLocalRandom.current().nextLong(nanos / 5);
    }

    public void reset() {
        nextNanos = FIRST_NANOS;
    }
}
