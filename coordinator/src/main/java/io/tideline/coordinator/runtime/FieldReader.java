package io.tideline.coordinator.runtime;

import io.tideline.model.TopicId;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A reader of the keys and values that {@link FieldWriter} or Kafka wrote. What it returns is a copy. Malformed bytes
 * make it throw a {@link RuntimeException}, before it has allocated more than they could hold.
 */
public final class FieldReader {
    private final ByteBuffer in;
    private final int version;
    private final boolean flexible;

    private FieldReader(ByteBuffer in, int version, boolean flexible) {
        this.in = in;
        this.version = version;
        this.flexible = flexible;
    }

    /** Reads something that no version encodes flexibly, such as a key, whose type is then the {@link #version}. */
    public static FieldReader plain(ByteBuffer bytes) {
        return value(bytes, Short.MAX_VALUE, Integer.MAX_VALUE);
    }

    /** @param newest the last version that the caller understands */
    public static FieldReader value(ByteBuffer bytes, int newest, int firstFlexible) {
        ByteBuffer in = bytes.slice();
        int version = in.getShort();
        if (version < 0 || version > newest) {
            throw new IllegalArgumentException(
                    "a record has version %d, but this release reads 0 to %d".formatted(version, newest));
        }
        return new FieldReader(in, version, version >= firstFlexible);
    }

    public int version() {
        return version;
    }

    public byte int8() {
        return in.get();
    }

    public short int16() {
        return in.getShort();
    }

    public int int32() {
        return in.getInt();
    }

    public long int64() {
        return in.getLong();
    }

    public TopicId topicId() {
        return new TopicId(in.getLong(), in.getLong());
    }

    public String string() {
        String text = nullableString();
        if (text == null) {
            throw new IllegalArgumentException("a string is missing");
        }
        return text;
    }

    public @Nullable String nullableString() {
        int length = flexible ? varint() - 1 : in.getShort();
        return length < 0 ? null : new String(take(length), StandardCharsets.UTF_8);
    }

    /** Reads a byte string, and takes a null one as empty. */
    public ByteBuffer bytes() {
        return ByteBuffer.wrap(take(length()));
    }

    /** Reads an array, and takes a null one as empty. */
    public <T> List<T> array(Function<FieldReader, T> readItem) {
        List<T> items = new ArrayList<>();
        for (int left = length(); left > 0; left--) {
            items.add(readItem.apply(this));
        }
        return items;
    }

    /** Skips the tagged fields that end a structure. The plain encoding has none. */
    public void skipTags() {
        tags((tag, field) -> {});
    }

    /** Reads the tagged fields that end a structure, if any. Each gets a reader of its own, which may go unused. */
    public void tags(BiConsumer<Integer, FieldReader> readField) {
        for (int left = flexible ? varint() : 0; left > 0; left--) {
            int tag = varint();
            readField.accept(tag, new FieldReader(ByteBuffer.wrap(take(varint())), version, true));
        }
    }

    private int length() {
        return Math.max(0, flexible ? varint() - 1 : in.getInt());
    }

    private int varint() {
        int value = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 7) {
            byte next = in.get();
            value |= (next & 0x7f) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw new IllegalArgumentException("a varint is longer than 5 bytes");
    }

    private byte[] take(int length) {
        if (length > in.remaining()) {
            throw new IllegalArgumentException(
                    "a field claims %d bytes where %d are left".formatted(length, in.remaining()));
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }
}
