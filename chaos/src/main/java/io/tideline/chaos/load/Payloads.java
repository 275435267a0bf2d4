package io.tideline.chaos.load;

import com.google.common.primitives.Longs;
import io.tideline.chaos.history.RecordChecker;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The generator and verifier of numbered records. Record N's value is N followed by a stretch of random bytes that N
 * selects, so both cost one copy or one comparison. Random bytes do not compress.
 */
public final class Payloads {
    public static final int MIN_VALUE_BYTES = Long.BYTES;

    private static final int STRETCH_BITS = 20;
    private static final long SCATTER = 0x9E3779B97F4A7C15L;

    private final Load load;
    private final byte[] noise;
    private final ByteBuffer value;

    Payloads(Load load) {
        this(load, new byte[(1 << STRETCH_BITS) + load.valueBytes()]);
        new Random(1).nextBytes(noise);
    }

    private Payloads(Load load, byte[] noise) {
        this.load = load;
        this.noise = noise;
        this.value = ByteBuffer.allocate(load.valueBytes());
    }

    Payloads forAnotherThread() {
        return new Payloads(load, noise);
    }

    byte @Nullable [] key(long sequence) {
        return load.keyed() ? Longs.toByteArray(sequence) : null;
    }

    /** Valid until the next call. */
    @SuppressWarnings("ByteBufferBackingArray") // Allocated here, so it starts at 0.
    byte[] value(long sequence) {
        return value.putLong(0, sequence)
                .put(Long.BYTES, noise, stretchOf(sequence), load.valueBytes() - Long.BYTES)
                .array();
    }

    /** Returns a sink that hands intact records to the checker and then to {@code onRecord}, and throws at any other. */
    Driver.Sink checkedBy(RecordChecker checker, LongConsumer onRecord) {
        return (partition, key, read) -> {
            if (read != null && read.length == 0) {
                return; // A writer's greeting.
            }
            if (read == null || !isIntact(key, read)) {
                throw RecordChecker.neverWritten(partition);
            }
            long sequence = Longs.fromByteArray(read);
            checker.require(partition, sequence);
            onRecord.accept(sequence);
        };
    }

    /** Whether this is, byte for byte, a record that {@link #key} and {@link #value} make. */
    private boolean isIntact(byte @Nullable [] key, byte[] candidate) {
        if (candidate.length != load.valueBytes()) {
            return false;
        }
        long sequence = Longs.fromByteArray(candidate);
        int from = stretchOf(sequence);
        return sequence >= 0
                && sequence < load.maxRecords()
                && Arrays.equals(key, key(sequence))
                && Arrays.equals(
                        candidate, Long.BYTES, candidate.length, noise, from, from + candidate.length - Long.BYTES);
    }

    private static int stretchOf(long sequence) {
        return (int) ((sequence * SCATTER) >>> (Long.SIZE - STRETCH_BITS));
    }
}
