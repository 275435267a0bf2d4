package io.tideline.chaos.history;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A count of events over time, in a fixed number of buckets that widen as the run gets longer. Not thread-safe. */
public final class TimeBuckets {
    private static final int BUCKETS = 512;

    public record Bucket(long startMs, long endMs, long count) {}

    private final long[] counts = new long[BUCKETS];
    private long widthMs = 500;

    public void add(long atMs, long count) {
        while (atMs / widthMs >= BUCKETS) {
            for (int i = 0; i < BUCKETS / 2; i++) {
                counts[i] = counts[2 * i] + counts[2 * i + 1];
            }
            Arrays.fill(counts, BUCKETS / 2, BUCKETS, 0);
            widthMs *= 2;
        }
        counts[(int) (Math.max(0, atMs) / widthMs)] += count;
    }

    public long total() {
        return Arrays.stream(counts).sum();
    }

    /** The buckets that have events, in time order. */
    public List<Bucket> filled() {
        return IntStream.range(0, BUCKETS)
                .filter(i -> counts[i] > 0)
                .mapToObj(i -> new Bucket(i * widthMs, (i + 1) * widthMs, counts[i]))
                .toList();
    }
}
