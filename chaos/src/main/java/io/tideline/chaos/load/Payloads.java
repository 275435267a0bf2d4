package io.tideline.chaos.load;

import com.google.common.primitives.Longs;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Makes record number N, and recognizes it later. A value is N followed by a stretch of random bytes that N selects, so
 * both cost one copy or one comparison. Random bytes do not compress.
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

    /** Whether this is, byte for byte, a record that {@link #key} and {@link #value} make. */
    boolean isIntact(byte @Nullable [] key, byte[] candidate) {
        if (candidate.length != load.valueBytes()) {
            return false;
        }
        long sequence = sequenceOf(candidate);
        int from = stretchOf(sequence);
        return Arrays.equals(key, key(sequence))
                && Arrays.equals(
                        candidate, Long.BYTES, candidate.length, noise, from, from + candidate.length - Long.BYTES);
    }

    static long sequenceOf(byte[] value) {
        return Longs.fromByteArray(value);
    }

    private static int stretchOf(long sequence) {
        return (int) ((sequence * SCATTER) >>> (Long.SIZE - STRETCH_BITS));
    }
}
