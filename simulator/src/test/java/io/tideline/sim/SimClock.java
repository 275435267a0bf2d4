package io.tideline.sim;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/** One machine's wall clock. It outlives the broker's process, and is right until it is set wrong. */
final class SimClock implements InstantSource {
    static final long START_MS = 1_700_000_000_000L;

    private final Scheduler scheduler;
    private Duration error = Duration.ZERO;

    SimClock(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    static long trueMs(Scheduler scheduler) {
        return START_MS + scheduler.nowMs();
    }

    /** A positive error puts the clock ahead. */
    void setWrongBy(Duration newError) {
        error = newError;
    }

    void setRight() {
        error = Duration.ZERO;
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(trueMs(scheduler) + error.toMillis());
    }
}
