package io.tideline.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One header of a record. Each field is its buffer's remaining bytes; the key should be UTF-8, but nothing checks. */
public record RecordHeader(ByteBuffer key, @Nullable ByteBuffer value) {
    public static RecordHeader of(String key, byte @Nullable [] value) {
        return new RecordHeader(ByteBuffer.wrap(key.getBytes(UTF_8)), value == null ? null : ByteBuffer.wrap(value));
    }

    public String keyText() {
        return UTF_8.decode(key.duplicate()).toString();
    }

    /** A copy. */
    public byte @Nullable [] valueBytes() {
        if (value == null) {
            return null;
        }
        byte[] bytes = new byte[value.remaining()];
        value.get(value.position(), bytes);
        return bytes;
    }
}
