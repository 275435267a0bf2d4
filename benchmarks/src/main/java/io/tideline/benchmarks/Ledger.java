package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.testkit.console.CommandFailure;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks that a topic holds what its {@link PacedWriter}s wrote: every record, once, in order, and nothing else. */
final class Ledger implements Driver.Sink {
    private static final int VALUE_BYTES = 100;

    private final int partitions;
    private final Map<Contender, Long> written;

    /** For each writer and partition, the number of the record that must come next. */
    private final Map<Contender, long[]> expected = new EnumMap<>(Contender.class);

    Ledger(int partitions, Map<Contender, Long> written) {
        this.partitions = partitions;
        this.written = written;
        for (Contender writer : written.keySet()) {
            long[] firsts = new long[partitions];
            Arrays.setAll(firsts, partition -> partition);
            expected.put(writer, firsts);
        }
    }

    static byte[] value(Contender writer, long number) {
        return ByteBuffer.allocate(VALUE_BYTES)
                .putInt(writer.name().hashCode())
                .putLong(number)
                .array();
    }

    @Override
    public void accept(int partition, byte @Nullable [] key, byte @Nullable [] value) {
        for (var writer : expected.entrySet()) {
            long next = writer.getValue()[partition];
            if (next < written.getOrDefault(writer.getKey(), 0L)
                    && Arrays.equals(value, value(writer.getKey(), next))) {
                writer.getValue()[partition] += partitions;
                return;
            }
        }
        throw new CommandFailure("Verification failed: partition %d has lost, repeated, reordered or invented a record."
                .formatted(partition));
    }

    /** Call it at the end of the topic. */
    void requireComplete() {
        expected.forEach((writer, next) -> {
            long firstMissing = Arrays.stream(next).min().orElseThrow();
            if (firstMissing < written.getOrDefault(writer, 0L)) {
                throw new CommandFailure("Verification failed: record %d of %s was acknowledged but is missing."
                        .formatted(firstMissing, writer));
            }
        });
    }
}
