package io.tideline.coordinator.runtime;

import io.tideline.model.ApiException;
import io.tideline.model.TopicId;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A writer of a coordinator record's key or value, in Kafka's encoding. The plain encoding has lengths of a fixed size.
 * The flexible one (KIP-482) has varints, and ends every structure with its {@link #tags}.
 */
public final class FieldWriter {
    private final boolean flexible;
    private ByteBuffer out = ByteBuffer.allocate(64);

    private FieldWriter(boolean flexible) {
        this.flexible = flexible;
    }

    /** @param version a value's version, or a key's type. Keys are always plain. */
    public static FieldWriter plain(int version) {
        return new FieldWriter(false).int16(version);
    }

    public static FieldWriter flexible(int version) {
        return new FieldWriter(true).int16(version);
    }

    public FieldWriter int8(int value) {
        room(Byte.BYTES).put((byte) value);
        return this;
    }

    public FieldWriter int16(int value) {
        room(Short.BYTES).putShort((short) value);
        return this;
    }

    public FieldWriter int32(int value) {
        room(Integer.BYTES).putInt(value);
        return this;
    }

    public FieldWriter int64(long value) {
        room(Long.BYTES).putLong(value);
        return this;
    }

    public FieldWriter topicId(TopicId id) {
        return int64(id.high()).int64(id.low());
    }

    /**
     * @throws ApiException if the text is too long for the format
     */
    public FieldWriter string(@Nullable String text) {
        if (text == null) {
            return flexible ? varint(0) : int16(-1);
        }
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
        if (utf8.length > Short.MAX_VALUE) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "'%.40s...' takes %d bytes, but at most %d can be stored."
                            .formatted(text, utf8.length, Short.MAX_VALUE));
        }
        return (flexible ? varint(utf8.length + 1) : int16(utf8.length)).raw(ByteBuffer.wrap(utf8));
    }

    public FieldWriter bytes(ByteBuffer bytes) {
        return length(bytes.remaining()).raw(bytes.duplicate());
    }

    public <T> FieldWriter array(@Nullable Collection<T> items, BiConsumer<FieldWriter, T> writeItem) {
        if (items == null) {
            return length(-1);
        }
        length(items.size());
        items.forEach(item -> writeItem.accept(this, item));
        return this;
    }

    /** Ends a flexible structure that has no tagged fields. */
    public FieldWriter noTags() {
        return varint(0);
    }

    public FieldWriter tag(int tag, Consumer<FieldWriter> writeField) {
        return varint(1).tagged(tag, writeField);
    }

    /** Ends a flexible structure. */
    public FieldWriter tags(SortedMap<Integer, Consumer<FieldWriter>> fields) {
        varint(fields.size());
        for (Map.Entry<Integer, Consumer<FieldWriter>> field : fields.entrySet()) {
            tagged(field.getKey(), field.getValue());
        }
        return this;
    }

    public byte[] toBytes() {
        return Arrays.copyOf(out.array(), out.position());
    }

    private FieldWriter tagged(int tag, Consumer<FieldWriter> writeField) {
        FieldWriter field = new FieldWriter(true);
        writeField.accept(field);
        return varint(tag).varint(field.out.position()).raw(field.out.flip());
    }

    private FieldWriter length(int length) {
        return flexible ? varint(length + 1) : int32(length);
    }

    private FieldWriter varint(int value) {
        int rest = value;
        for (; rest >= 0x80; rest >>>= 7) {
            int8(rest | 0x80);
        }
        return int8(rest);
    }

    private FieldWriter raw(ByteBuffer bytes) {
        room(bytes.remaining()).put(bytes);
        return this;
    }

    private ByteBuffer room(int bytes) {
        if (out.remaining() < bytes) {
            out = ByteBuffer.allocate(2 * out.capacity() + bytes).put(out.flip());
        }
        return out;
    }
}
