package io.tideline.chaos.load;

import java.time.Duration;

/** The records and bytes that were moved in a length of time. The bytes count only values. */
public record Throughput(long records, long bytes, Duration elapsed) {
    public static final Throughput NONE = new Throughput(0, 0, Duration.ZERO);

    public Throughput plus(Throughput other) {
        return new Throughput(records + other.records, bytes + other.bytes, elapsed.plus(other.elapsed));
    }

    public double seconds() {
        return elapsed.toNanos() / 1e9;
    }

    public double megabytesPerSecond() {
        return bytes / 1e6 / seconds();
    }

    public double recordsPerSecond() {
        return records / seconds();
    }
}
