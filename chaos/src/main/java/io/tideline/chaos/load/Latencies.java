package io.tideline.chaos.load;

import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;

/** A distribution of delays, to three significant digits. Any thread may record; read it when they have finished. */
public final class Latencies {
    private static final long MAX_MICROS = 3_600_000_000L;

    private final Histogram micros = new AtomicHistogram(MAX_MICROS, 3);

    public void recordSince(long startNanos) {
        micros.recordValue(Math.min(MAX_MICROS, Math.max(0, (System.nanoTime() - startNanos) / 1_000)));
    }

    public void add(Latencies other) {
        micros.add(other.micros);
    }

    public boolean isEmpty() {
        return micros.getTotalCount() == 0;
    }

    /** @param percentile from 0 to 100 */
    public double millisAt(double percentile) {
        return micros.getValueAtPercentile(percentile) / 1e3;
    }
}
