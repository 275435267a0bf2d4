package io.tideline.benchmarks;

import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The median and the range of a figure over its repeats. */
record MedianAndRange(double median, double min, double max) {
    static MedianAndRange of(List<Double> values) {
        return new MedianAndRange(Quantiles.median().compute(values), Collections.min(values), Collections.max(values));
    }

    /** The repeats of two systems are not paired, so the range is the widest that any pairing would give. */
    MedianAndRange over(MedianAndRange other) {
        return new MedianAndRange(median / other.median, min / other.max, max / other.min);
    }

    String medianText() {
        return figure(median);
    }

    String rangeText() {
        return figure(min) + " - " + figure(max);
    }

    String ratioText() {
        return figure(median) + "x";
    }

    static String figure(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%,.0f", value);
    }
}
