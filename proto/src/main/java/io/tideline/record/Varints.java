package io.tideline.record;

import java.nio.ByteBuffer;

/** The zigzag varints that frame records. */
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

    /** Reads a varint without checks, so it is only for bytes that {@link RecordCursor} has validated. */
    static int get(ByteBuffer in) {
        int zigzag = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = in.get();
            zigzag |= (next & 0x7F) << shift;
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
    }

    private static long zigzag(long value) {
        return (value << 1) ^ (value >> 63);
    }
}
