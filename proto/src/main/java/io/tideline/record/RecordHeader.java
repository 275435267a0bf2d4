package io.tideline.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One header of a record. Each field is its buffer's remaining bytes; the key should be UTF-8, but nothing checks. */
public record RecordHeader(ByteBuffer key, @Nullable ByteBuffer value) {
    public static RecordHeader of(String key, byte @Nullable [] value) {
        return of(key.getBytes(UTF_8), value);
    }

    public static RecordHeader of(byte[] key, byte @Nullable [] value) {
        return new RecordHeader(ByteBuffer.wrap(key), value == null ? null : ByteBuffer.wrap(value));
    }

    /** Returns a copy of the key. */
    public byte[] keyBytes() {
        return copyOf(key);
    }

    /** Returns a copy of the value. */
    public byte @Nullable [] valueBytes() {
        return value == null ? null : copyOf(value);
    }

    private static byte[] copyOf(ByteBuffer field) {
        byte[] bytes = new byte[field.remaining()];
        field.get(field.position(), bytes);
        return bytes;
    }
}
