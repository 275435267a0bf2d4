package io.tideline.record;

import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** An output stream for a codec, backed by an array that grows up to a limit. */
final class ByteSink extends OutputStream {
    private final int maxBytes;
    private byte[] bytes;
    private int size;

    ByteSink(int initialBytes, int maxBytes) {
        this.bytes = new byte[initialBytes];
        this.maxBytes = maxBytes;
    }

    int size() {
        return size;
    }

    /** The array, with at least {@code count} free bytes from {@link #size}. Follow with {@link #advance}. */
    byte[] reserve(int count) {
        long needed = (long) size + count;
        if (needed > maxBytes) {
            throw new ApiException(
                    ErrorCode.BATCH_TOO_LARGE,
                    "Encoded, the batch takes more than the %d bytes that it may have in memory.".formatted(maxBytes));
        }
        if (needed > bytes.length) {
            bytes = Arrays.copyOf(bytes, (int) Math.min(maxBytes, Math.max(needed, 2L * bytes.length)));
        }
        return bytes;
    }

    void advance(int count) {
        size += count;
    }

    @Override
    public void write(int b) {
        reserve(1)[size] = (byte) b;
        size++;
    }

    @Override
    public void write(byte[] source, int from, int length) {
        System.arraycopy(source, from, reserve(length), size, length);
        size += length;
    }

    ByteBuffer toBuffer() {
        return ByteBuffer.wrap(bytes, 0, size);
    }
}
