package io.tideline.testkit.console;

import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A counter of records and bytes for a {@link Progress} line. Any thread may use it. */
public final class ProgressCounter {
    private final long startNanos = System.nanoTime();
    private final LongAdder records = new LongAdder();
    private final LongAdder bytes = new LongAdder();

    public void addRecord(int recordBytes) {
        records.increment();
        bytes.add(recordBytes);
    }

    public static int sizeOf(byte @Nullable [] key, byte @Nullable [] value) {
        return (key == null ? 0 : key.length) + (value == null ? 0 : value.length);
    }

    public long records() {
        return records.sum();
    }

    @Override
    public String toString() {
        double megabytes = bytes.sum() / 1e6;
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        return String.format(
                Locale.ROOT, "%s, %.1f MB, %.1f MB/s", countOf(records(), "record"), megabytes, megabytes / seconds);
    }

    /** Formats a count, as in "1 record" and "2,048 records". */
    public static String countOf(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }
}
