package io.tideline.record;

import java.nio.ByteBuffer;

/** Writes the zigzag varints that frame records. {@link RecordCursor} reads them. */
final class Varints {
    private Varints() {}

    static int sizeOf(long value) {
        return (Long.SIZE - Long.numberOfLeadingZeros(zigzag(value) | 1) + 6) / 7;
    }

    static void put(ByteBuffer out, long value) {
        long rest = zigzag(value);
        while ((rest & ~0x7FL) != 0) {
            out.put((byte) (rest | 0x80));
            rest >>>= 7;
        }
        out.put((byte) rest);
    }

    private static long zigzag(long value) {
        return (value << 1) ^ (value >> 63);
    }
}
