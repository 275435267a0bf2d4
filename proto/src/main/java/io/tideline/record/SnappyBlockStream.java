package io.tideline.record;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/**
 * A streaming decompressor for one snappy block, which the library can only decompress whole. A block is its
 * uncompressed size and then elements, each either literal bytes or a copy of earlier output. Only as much output is
 * kept as the farthest copy reaches back: 64 KiB with most compressors.
 */
final class SnappyBlockStream extends InputStream {
    /** This limit is the same as zstd's default limit on its window. */
    private static final int MAX_HISTORY_BYTES = 128 << 20;

    private static final int FIRST_HISTORY_BYTES = 64 << 10;
    private static final int LONGEST_SHORT_LITERAL = 60;

    private final ByteBuffer in;
    private final int historyBytes;
    /** The recent output, off the heap. It grows up to {@code historyBytes}, and is then used as a ring buffer. */
    private final ByteBuf memory;

    private ByteBuffer history;
    private int head;
    /** How many bytes the current element has yet to give. */
    private long left;
    /** How far back the current element copies from, or 0 for a literal. */
    private long distance;

    SnappyBlockStream(ByteBuffer block) throws IOException {
        in = block.slice();
        long size = readSize(in);
        int firstElement = in.position();
        historyBytes = checkElements(size);
        in.position(firstElement);
        left = 0;
        memory = Unpooled.directBuffer(Math.min(FIRST_HISTORY_BYTES, historyBytes));
        history = memory.nioBuffer(0, memory.capacity());
    }

    /** Reads the size with which a block starts. */
    static long readSize(ByteBuffer block) throws IOException {
        long size = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 7) {
            byte next = block.get();
            size |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return size;
            }
        }
        throw new IOException("a block does not start with its size");
    }

    @Override
    public int read() {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] target, int from, int length) {
        int count = 0;
        for (; count < length && (left > 0 || in.hasRemaining()); count++, left--) {
            if (left == 0) {
                readElement();
            }
            int source = head - (int) distance;
            byte next = distance == 0 ? in.get() : history.get(source < 0 ? source + historyBytes : source);
            remember(next);
            target[from + count] = next;
        }
        return count == 0 && length > 0 ? -1 : count;
    }

    @Override
    public void close() {
        if (memory.refCnt() > 0) {
            memory.release();
        }
    }

    private void remember(byte next) {
        if (head == historyBytes) {
            head = 0;
        } else if (head == history.limit()) {
            memory.capacity(Math.min(historyBytes, 2 * head));
            history = memory.nioBuffer(0, memory.capacity());
        }
        history.put(head++, next);
    }

    /** Returns how much history the elements need. */
    private int checkElements(long size) throws IOException {
        long inflated = 0;
        long farthest = 1;
        for (; in.hasRemaining(); inflated += left) {
            if (readElement()) {
                if (left > in.remaining()) {
                    throw new IOException("a literal runs past the end of its block");
                }
                in.position(in.position() + (int) left);
            } else if (distance == 0 || distance > inflated) {
                throw new IOException("a copy starts outside its block");
            }
            farthest = Math.max(farthest, distance);
        }
        if (inflated != size) {
            throw new IOException("a block claims %d bytes, but holds %d".formatted(size, inflated));
        }
        if (farthest > MAX_HISTORY_BYTES) {
            throw new IOException(
                    "a copy reaches back %d bytes, and the limit is %d".formatted(farthest, MAX_HISTORY_BYTES));
        }
        return (int) farthest;
    }

    /** Reads the next element's tag, and returns whether the element is a literal, whose bytes then follow. */
    private boolean readElement() {
        int tag = in.get() & 0xFF;
        int kind = tag & 3;
        int upper = tag >>> 2;
        left = upper + 1L;
        switch (kind) {
            case 0 -> {
                distance = 0;
                if (left > LONGEST_SHORT_LITERAL) {
                    left = readUnsigned((int) left - LONGEST_SHORT_LITERAL) + 1;
                }
            }
            case 1 -> {
                left = 4L + (upper & 7);
                distance = ((long) (upper >>> 3) << Byte.SIZE) | readUnsigned(1);
            }
            case 2 -> distance = readUnsigned(2);
            default -> distance = readUnsigned(4);
        }
        return kind == 0;
    }

    private long readUnsigned(int bytes) {
        long value = 0;
        for (int i = 0; i < bytes; i++) {
            value |= (in.get() & 0xFFL) << (Byte.SIZE * i);
        }
        return value;
    }
}
