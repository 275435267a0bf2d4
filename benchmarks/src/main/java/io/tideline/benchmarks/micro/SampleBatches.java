package io.tideline.benchmarks.micro;

import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** A source of batches of about 16 KiB, the producers' default. Values are random, so they do not compress. */
final class SampleBatches {
    private static final int BATCH_BYTES = 16 << 10;

    private final byte[][] values;
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(2 * BATCH_BYTES);

    SampleBatches(int valueBytes) {
        values = new byte[BATCH_BYTES / valueBytes][valueBytes];
        var random = new Random(1);
        Stream.of(values).forEach(random::nextBytes);
    }

    /** Each record is a millisecond after the last. The batch is off the heap, as on a broker, and valid until the next call. */
    ByteBuffer build(long firstTimestamp, Compression compression) {
        var builder = new BatchBuilder(buffer.clear());
        for (int i = 0; i < values.length; i++) {
            builder.append(firstTimestamp + i, null, values[i], List.of());
        }
        return builder.build(compression);
    }
}
