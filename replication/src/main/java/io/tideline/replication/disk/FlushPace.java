package io.tideline.replication.disk;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * The pacing of the {@link BackgroundFlusher}'s rounds. It spaces them so that they cost a busy broker at most a
 * thirtieth of its time, even if every append had to wait for them, and three brokers on one machine a tenth. A broker
 * is busy when tasks queue on its event loops, whether for the CPU or behind an append that an fsync holds up. One that
 * is not busy has no throughput to lose, and is never slowed. Times are in nanoseconds. Not thread-safe.
 */
final class FlushPace {
    private static final int PERIOD_PER_ROUND_TIME = 30;
    private static final long BUSY_LOOP_DELAY = MILLISECONDS.toNanos(1);

    /**
     * This limit keeps a single slow round, as after a pause of the process, from leaving records unsynced for long.
     */
    private static final int MAX_GROWTH = 10;

    /** Linux writes dirty pages back at this age by default, so waiting longer would save nothing. */
    private static final long MAX_PERIOD = SECONDS.toNanos(30);

    private final long interval;
    private long previousPeriod;
    private long began;
    private long took;
    private long loopDelays;
    private int samples;

    FlushPace(long interval, long now) {
        this.interval = interval;
        this.began = now;
    }

    long interval() {
        return interval;
    }

    void onRoundBegan(long now) {
        previousPeriod = Math.max(interval, period());
        began = now;
        took = 0;
        loopDelays = 0;
        samples = 0;
    }

    void onRoundEnded(long now) {
        took = now - began;
    }

    /** A task that was handed to an event loop during the latest round waited this long. */
    void onLoopDelay(long delay) {
        loopDelays += delay;
        samples++;
    }

    /**
     * How long the next round must still wait, if its oldest record was appended at {@code oldest}. Zero or less if it
     * is due.
     */
    long remainingWait(long oldest, long now) {
        return Math.max(interval - (now - oldest), period() - (now - began));
    }

    /** The least time from the start of the latest round to that of the next. */
    private long period() {
        boolean busy = loopDelays > samples * BUSY_LOOP_DELAY;
        return busy ? Math.min(PERIOD_PER_ROUND_TIME * took, Math.min(MAX_GROWTH * previousPeriod, MAX_PERIOD)) : 0;
    }
}
