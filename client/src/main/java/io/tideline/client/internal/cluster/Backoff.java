package io.tideline.client.internal.cluster;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** The pause before a retry. It starts short because an election takes milliseconds, and stays short for the same reason. */
public final class Backoff {
    private static final long FIRST_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long MAX_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private long nextNanos = FIRST_NANOS;

    /** Up to a fifth is taken off at random, so that clients that failed together do not return together. */
    public long nextNanos() {
        long nanos = nextNanos;
        nextNanos = Math.min(MAX_NANOS, nanos + nanos / 2);
        return nanos - ThreadLocalRandom.current().nextLong(nanos / 5);
    }

    public void reset() {
        nextNanos = FIRST_NANOS;
    }
}
