package io.tideline.chaos.history;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** The record of one chaos run, and the clock that its times come from. */
public record History(long startNanos, Timeline timeline, Traffic traffic, Verdict verdict) {
    /** The brokers of every run. */
    public static final List<Integer> BROKERS = List.of(1, 2, 3);

    public static History beginningNow(Duration run) {
        return new History(System.nanoTime(), new Timeline(), new Traffic(run), new Verdict());
    }

    public long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    }

    /** Formats a time as {@code 12:05.3}. */
    public static String clock(long ms) {
        return String.format(Locale.ROOT, "%d:%02d.%d", ms / 60_000, ms / 1000 % 60, ms / 100 % 10);
    }

    /** Formats a duration as {@code 420 ms} or {@code 2.8 s}. */
    public static String length(long ms) {
        return ms < 1000 ? ms + " ms" : String.format(Locale.ROOT, "%.1f s", ms / 1000.0);
    }
}
