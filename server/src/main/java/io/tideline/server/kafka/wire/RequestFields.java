package io.tideline.server.kafka.wire;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.IdentityHashMap;
import java.util.Objects;
import org.apache.kafka.common.protocol.Readable;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.jspecify.annotations.Nullable;

/** A request's bytes, as Kafka's message classes read them. Nothing is allocated for a length that the bytes lack. */
final class RequestFields implements Readable {
    private static final int MAX_COPIED_BYTES = 16 << 20;
    private static final int VARINT_BITS = 7;

    private final ByteBuf bytes;
    /** The index of the client id's length field, which its bytes follow. */
    private final int clientIdAt;

    private final int maxFields;
    private int fields;
    private int copiedBytes;
    private @Nullable IdentityHashMap<BaseRecords, ByteBuf> records;

    RequestFields(ByteBuf bytes, int maxFields) {
        this.bytes = bytes;
        this.clientIdAt = bytes.readerIndex();
        this.maxFields = maxFields;
    }

    /** Skips the client id, which few requests need, and the tagged fields. */
    void skipRestOfHeader(boolean tagged) {
        bytes.skipBytes(Math.max(0, readShort()));
        for (int left = tagged ? readUnsignedVarint() : 0; left != 0; left--) {
            readUnsignedVarint();
            bytes.skipBytes(present(readUnsignedVarint()));
        }
    }

    /** Returns "" if the client id is absent or truncated. A truncated one fails in {@link #skipRestOfHeader}. */
    String clientId() {
        int from = clientIdAt + Short.BYTES;
        int length = from <= bytes.writerIndex() ? bytes.getShort(clientIdAt) : 0;
        return length > 0 && from + length <= bytes.writerIndex()
                ? bytes.toString(from, length, StandardCharsets.UTF_8)
                : "";
    }

    ByteBuf bytesOf(BaseRecords read) {
        return Objects.requireNonNull(Objects.requireNonNull(records).get(read));
    }

    @Override
    public MemoryRecords readRecords(int length) {
        ByteBuf slice = field().readSlice(present(length));
        MemoryRecords read = MemoryRecords.readableRecords(slice.nioBuffer());
        if (records == null) {
            records = new IdentityHashMap<>(4);
        }
        records.put(read, slice);
        return read;
    }

    @Override
    public byte readByte() {
        return field().readByte();
    }

    @Override
    public short readShort() {
        return field().readShort();
    }

    @Override
    public int readInt() {
        return field().readInt();
    }

    @Override
    public long readLong() {
        return field().readLong();
    }

    @Override
    public double readDouble() {
        return field().readDouble();
    }

    @Override
    public byte[] readArray(int length) {
        if (present(length) > MAX_COPIED_BYTES - copiedBytes) {
            throw new BadRequestException("it has more than " + MAX_COPIED_BYTES + " bytes of text");
        }
        copiedBytes += length;
        byte[] array = new byte[length];
        bytes.readBytes(array);
        return array;
    }

    @Override
    public ByteBuffer readByteBuffer(int length) {
        return ByteBuffer.wrap(readArray(length));
    }

    @Override
    public int readUnsignedVarint() {
        return (int) readUnsigned(Integer.SIZE);
    }

    @Override
    public int readVarint() {
        int zigzag = readUnsignedVarint();
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    @Override
    public long readVarlong() {
        long zigzag = readUnsigned(Long.SIZE);
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    @Override
    public int remaining() {
        return bytes.readableBytes();
    }

    @Override
    public Readable slice() {
        return new RequestFields(bytes.slice(), maxFields - fields);
    }

    private long readUnsigned(int bits) {
        ByteBuf source = field();
        long value = 0;
        for (int shift = 0; shift < bits; shift += VARINT_BITS) {
            byte next = source.readByte();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw new BadRequestException("a varint does not end");
    }

    private ByteBuf field() {
        if (++fields > maxFields) {
            throw new BadRequestException("it has more than " + maxFields + " fields. Ask for less at once");
        }
        return bytes;
    }

    private int present(int length) {
        if (length < 0 || length > bytes.readableBytes()) {
            throw new BadRequestException("a field claims %d bytes, and %d are left".formatted(length, remaining()));
        }
        return length;
    }
}
