package io.tideline.server.kafka.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;
import io.tideline.server.memory.ConnectionMemory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The decoder that splits a socket's bytes into length-prefixed requests. The socket reads straight into the buffer
 * that holds the unfinished one, so each request lies in one piece and most are never copied. That buffer grows with
 * the bytes that have come, not with the length that they claim.
 */
final class RequestReader {
    /** Every request has at least an API key, a version and a correlation id. */
    private static final int MIN_REQUEST_BYTES = 8;

    private static final int MIN_READ_BYTES = 32 << 10;
    private static final int MAX_READ_BYTES = 256 << 10;
    private static final int GROWTH = 8;
    /** A read that fills its buffer is followed by another, which would find nothing. Spare room saves that call. */
    private static final int SPARE_BYTES = 4 << 10;

    private static final RecvByteBufAllocator READ_SIZES =
            new AdaptiveRecvByteBufAllocator(MIN_READ_BYTES, MIN_READ_BYTES, MAX_READ_BYTES);

    private final ByteBufAllocator buffers;
    private final int maxRequestBytes;
    private final BooleanSupplier sparing;
    private final Queue<ByteBuf> whole = new ArrayDeque<>();
    private long wholeBytes;
    private @Nullable ByteBuf unfinished;
    private @Nullable String fault;
    /** How much of {@link #unfinished} had come at the end of the last read. */
    private int unfinishedBytes;

    private boolean stopped;

    /** @param sparing whether memory is short, so that buffers must stay close to what has come */
    RequestReader(ByteBufAllocator buffers, int maxRequestBytes, BooleanSupplier sparing) {
        this.sparing = sparing;
        this.buffers = buffers;
        this.maxRequestBytes = maxRequestBytes;
    }

    /** A channel whose bytes go to {@link #onRead} must read with this. */
    RecvByteBufAllocator readBuffers() {
        return ReadBuffers::new;
    }

    /** How much the socket has just added to a buffer that came from {@link #readBuffers}. */
    int newBytesIn(ByteBuf bytes) {
        return bytes.readableBytes() - (unfinished == null ? 0 : unfinishedBytes);
    }

    /** Takes over a buffer that came from {@link #readBuffers}. */
    void onRead(ByteBuf bytes) {
        if (stopped) {
            bytes.release();
            return;
        }
        if (unfinished != null) {
            unfinished.release();
        }
        unfinished = bytes;
        while (bytes.readableBytes() >= Integer.BYTES) {
            int size = bytes.getInt(bytes.readerIndex());
            if (size < MIN_REQUEST_BYTES || size > maxRequestBytes) {
                fault = explain(size);
                stop();
                return;
            }
            if (bytes.readableBytes() - Integer.BYTES < size) {
                makeRoom(bytes, Integer.BYTES + size);
                return;
            }
            whole.add(bytes.skipBytes(Integer.BYTES).readRetainedSlice(size));
            wholeBytes += size;
        }
        if (bytes.isReadable()) {
            makeRoom(bytes, Integer.BYTES);
        } else {
            dropUnfinished();
        }
    }

    /** Takes over a buffer from anywhere else, such as TLS. */
    void copyIn(ByteBuf bytes) {
        while (bytes.isReadable() && !stopped) {
            ByteBuf target =
                    unfinished == null ? buffers.directBuffer(MIN_READ_BYTES, MIN_READ_BYTES) : unfinished.retain();
            onRead(target.writeBytes(bytes, Math.min(bytes.readableBytes(), target.writableBytes())));
        }
        bytes.release();
    }

    @Nullable
    ByteBuf peek() {
        return whole.peek();
    }

    /** The next request without its length. The caller releases it. */
    ByteBuf take() {
        ByteBuf request = whole.remove();
        wholeBytes -= request.readableBytes();
        return request;
    }

    /** Why reading stopped after the complete requests, or null if the client sent nothing wrong. */
    @Nullable
    String fault() {
        return fault;
    }

    boolean isMidRequest() {
        return unfinished != null;
    }

    /** The size of the unfinished request with its length, or 0 if none is known. */
    int announcedBytes() {
        return unfinished == null || unfinished.readableBytes() < Integer.BYTES
                ? 0
                : Integer.BYTES + unfinished.getInt(unfinished.readerIndex());
    }

    /** How much the buffer must still grow for the unfinished request. */
    long missingBytes() {
        return unfinished == null ? 0 : Math.max(0, announcedBytes() - unfinished.capacity());
    }

    long heldBytes() {
        return wholeBytes + (unfinished == null ? 0 : unfinished.capacity());
    }

    /** Keeps the complete requests, and ignores all further bytes. */
    void stop() {
        stopped = true;
        dropUnfinished();
    }

    void discardAll() {
        stop();
        while (!whole.isEmpty()) {
            take().release();
        }
    }

    private void makeRoom(ByteBuf bytes, int needed) {
        unfinishedBytes = bytes.readableBytes();
        long earned = needed > ConnectionMemory.SMALL_REQUEST_BYTES && sparing.getAsBoolean()
                ? 2L * bytes.readableBytes()
                : Math.max(MIN_READ_BYTES, (long) GROWTH * bytes.readableBytes());
        boolean fits = bytes.capacity() - bytes.readerIndex() >= needed;
        if (!fits && (earned >= needed || !bytes.isWritable())) {
            int capacity = (int) Math.min(earned, needed) + SPARE_BYTES;
            unfinished = buffers.directBuffer(capacity, capacity).writeBytes(bytes);
            bytes.release();
        }
    }

    private void dropUnfinished() {
        if (unfinished != null) {
            unfinished.release();
            unfinished = null;
        }
    }

    private String explain(int size) {
        if (size >>> Short.SIZE == 0x1603) {
            return "it speaks TLS, and this listener is plain text. Correct security.protocol in the client";
        }
        String start =
                new String(ByteBuffer.allocate(Integer.BYTES).putInt(size).array(), StandardCharsets.US_ASCII);
        if (start.equals("PRI ")) {
            return "it speaks gRPC, and this port is for Kafka's protocol. Use the GRPC listener";
        }
        if (start.matches("[A-Z]{3}[A-Z ]")) {
            return "it speaks HTTP, and this port is for Kafka's protocol. Use the HTTP listener";
        }
        return "it announced a request of %d bytes. One has from %d to %d (socket.request.max.bytes)"
                .formatted(size, MIN_REQUEST_BYTES, maxRequestBytes);
    }

    // Netty deprecates Handle in favour of ExtendedHandle, yet its own methods still return the former.
    @SuppressWarnings("deprecation")
    private final class ReadBuffers extends RecvByteBufAllocator.DelegatingHandle
            implements RecvByteBufAllocator.ExtendedHandle {
        ReadBuffers() {
            super(READ_SIZES.newHandle());
        }

        @Override
        public ByteBuf allocate(ByteBufAllocator allocator) {
            if (unfinished != null) {
                return unfinished.retain();
            }
            return sparing.getAsBoolean()
                    ? allocator.directBuffer(ConnectionMemory.SPARING_READ_BYTES)
                    : super.allocate(allocator);
        }

        @Override
        public boolean continueReading(UncheckedBooleanSupplier maybeMore) {
            return ((RecvByteBufAllocator.ExtendedHandle) delegate()).continueReading(maybeMore);
        }
    }
}
