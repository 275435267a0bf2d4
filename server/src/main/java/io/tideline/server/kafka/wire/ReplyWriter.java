package io.tideline.server.kafka.wire;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.tideline.log.read.LogSlice;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.protocol.Writable;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.jspecify.annotations.Nullable;

/** The encoder of a connection's responses. It queues few buffers on the channel, with file regions between them. */
final class ReplyWriter implements Writable {
    /** A region costs two more packets than a copy, and each wakes the client. Up to this size the copy is cheaper. */
    private static final int MAX_COPIED_SLICE_BYTES = 4 << 10;

    private static final int MAX_COPIED_BYTES_PER_REPLY = 256 << 10;
    private static final int INITIAL_BUFFER_BYTES = 512;

    private final Channel channel;
    private final boolean encrypted;
    private @Nullable ByteBuf buffer;
    private @Nullable ChannelFuture lastWrite;
    private int copiedBytes;
    private long queuedBufferBytes;

    ReplyWriter(Channel channel, boolean encrypted) {
        this.encrypted = encrypted;
        this.channel = channel;
    }

    /**
     * @return the size of the reply
     * @throws UncheckedIOException if its records cannot be read. After any exception, {@link #discard} and close.
     */
    int write(KafkaRequest call, KafkaRequest.Answer answer) {
        ObjectSerializationCache cache = new ObjectSerializationCache();
        boolean tagged = call.api().hasTaggedReplyHeader(call.version());
        int size = Integer.BYTES + (tagged ? 1 : 0) + answer.body().size(cache, answer.version());
        out().writeInt(size).writeInt(call.correlationId());
        if (tagged) {
            writeUnsignedVarint(0);
        }
        copiedBytes = 0;
        answer.body().write(this, cache, answer.version());
        return Integer.BYTES + size;
    }

    /** @return the size of the reply */
    int writeBare(ByteBuffer token) {
        out().writeInt(token.remaining()).writeBytes(token.duplicate());
        return Integer.BYTES + token.remaining();
    }

    /** The memory that the replies since the last flush take. Records that go from their files take none. */
    long bufferedBytes() {
        return queuedBufferBytes + (buffer == null ? 0 : buffer.capacity());
    }

    /** Sends the replies written so far, of which there must be one. The future tells when the socket has them all. */
    ChannelFuture flush() {
        queueBuffer();
        ChannelFuture sent = Objects.requireNonNull(lastWrite);
        lastWrite = null;
        queuedBufferBytes = 0;
        channel.flush();
        return sent;
    }

    void discard() {
        if (buffer != null) {
            buffer.release();
            buffer = null;
        }
    }

    @Override
    public void writeRecords(BaseRecords records) {
        if (!(records instanceof SliceRecords slice)) {
            Writable.super.writeRecords(records);
        } else if (slice.sizeInBytes() <= Math.min(MAX_COPIED_SLICE_BYTES, MAX_COPIED_BYTES_PER_REPLY - copiedBytes)) {
            copiedBytes += slice.sizeInBytes();
            try {
                slice.copyTo(out());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        } else {
            queueBuffer();
            LogSlice batches = slice.handOver();
            lastWrite = encrypted
                    // A failure must close, or the next bytes would be read as the rest of the records.
                    ? channel.write(new SliceChunks(batches)).addListener(ChannelFutureListener.CLOSE_ON_FAILURE)
                    : channel.write(new SliceRegion(batches, batches.place().orElseThrow()));
        }
    }

    @Override
    public void writeByte(byte value) {
        out().writeByte(value);
    }

    @Override
    public void writeShort(short value) {
        out().writeShort(value);
    }

    @Override
    public void writeInt(int value) {
        out().writeInt(value);
    }

    @Override
    public void writeLong(long value) {
        out().writeLong(value);
    }

    @Override
    public void writeDouble(double value) {
        out().writeDouble(value);
    }

    @Override
    public void writeByteArray(byte[] bytes) {
        out().writeBytes(bytes);
    }

    @Override
    public void writeByteBuffer(ByteBuffer bytes) {
        out().writeBytes(bytes.duplicate());
    }

    @Override
    public void writeUnsignedVarint(int value) {
        writeUnsigned(Integer.toUnsignedLong(value));
    }

    @Override
    public void writeVarint(int value) {
        writeUnsignedVarint((value << 1) ^ (value >> 31));
    }

    @Override
    public void writeVarlong(long value) {
        writeUnsigned((value << 1) ^ (value >> 63));
    }

    private void writeUnsigned(long value) {
        long rest = value;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            out().writeByte((int) rest | 0x80);
        }
        out().writeByte((int) rest);
    }

    private ByteBuf out() {
        if (buffer == null) {
            buffer = channel.alloc().directBuffer(INITIAL_BUFFER_BYTES);
        }
        return buffer;
    }

    private void queueBuffer() {
        if (buffer != null) {
            queuedBufferBytes += buffer.capacity();
            lastWrite = channel.write(buffer);
            buffer = null;
        }
    }
}
