package io.tideline.chaos.history;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** The record of one chaos run, and the clock that its times come from. */
public record History(
        long startNanos,
        long startEpochMs,
        Timeline timeline,
        Traffic traffic,
        UserTopics userTopics,
        Verdict verdict) {
    /** The brokers of every run. */
    public static final List<Integer> BROKERS = List.of(1, 2, 3);

    public static History beginningNow(Duration run) {
        return new History(
                System.nanoTime(),
                System.currentTimeMillis(),
                new Timeline(),
                new Traffic(run),
                new UserTopics(),
                new Verdict());
    }

    public long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    }

    /** Converts milliseconds since 1970 to the run's clock. */
    public long msAt(long epochMs) {
        return epochMs - startEpochMs;
    }

    /** Drops the colours from a user's text, and replaces other control characters, which could steer a terminal. */
    public static String printable(String text) {
        return text.replaceAll("\\e\\[[0-9;]*m", "").replaceAll("[\\p{Cc}&&[^\\t]]", "?");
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
