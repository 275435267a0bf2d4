package io.tideline.chaos.load;

import java.time.Duration;
import java.util.OptionalInt;

/**
 * The description of a load, which lasts until {@code duration} has passed or {@code maxRecords} are written.
 *
 * @param rate records a second, sent on schedule however late the acks are. Empty: as fast as the client takes them.
 * @param writers how many share the load. Record N belongs to writer N modulo that.
 */
public record Load(int valueBytes, boolean keyed, OptionalInt rate, Duration duration, int maxRecords, int writers) {
    public Load(int valueBytes, boolean keyed, OptionalInt rate, Duration duration, int maxRecords) {
        this(valueBytes, keyed, rate, duration, maxRecords, 1);
    }

    /** When a paced record is due, counted from the first. */
    long dueNanos(long sequence) {
        return sequence * 1_000_000_000L / rate.orElseThrow();
    }
}
