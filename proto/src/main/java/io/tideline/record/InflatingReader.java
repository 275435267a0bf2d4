package io.tideline.record;

import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A forward-only reader that decompresses the records of a batch. The codec's native memory is freed at the end of the
 * data, at a failure or by {@link #close}. Otherwise garbage collection frees it, because a cursor may be dropped
 * halfway.
 */
final class InflatingReader implements AutoCloseable {
    private static final Cleaner ABANDONED = Cleaner.create();
    private static final int SKIP_BYTES = 32 << 10;

    private final Compression codec;
    private final InputStream in;
    private Cleaner.@Nullable Cleanable cleanup;
    private byte @Nullable [] skipped;
    private long position;
    private boolean closed;

    /** @throws ApiException with {@code CORRUPT_BATCH}, as every read may */
    InflatingReader(Compression codec, ByteBuffer packed) {
        this.codec = codec;
        try {
            this.in = codec.inflating(packed);
        } catch (IOException | RuntimeException e) {
            throw corrupt(codec, e);
        }
    }

    /** Reads {@code length} bytes from {@code at}, which no earlier read has passed. Returns fewer only at the end. */
    int read(long at, byte[] target, int from, int length) {
        while (position < at && !closed) {
            if (skipped == null) {
                skipped = new byte[SKIP_BYTES];
            }
            fill(skipped, 0, (int) Math.min(SKIP_BYTES, at - position));
        }
        int count = closed ? 0 : fill(target, from, length);
        // Registering with the JDK's Cleaner takes a lock, so it is put off: most batches end within their first read.
        if (!closed && cleanup == null) {
            InputStream stream = in;
            cleanup = ABANDONED.register(this, () -> close(stream));
        }
        return count;
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        if (cleanup != null) {
            cleanup.clean();
        } else if (!closed) {
            close(in);
        }
        closed = true;
    }

    private int fill(byte[] target, int from, int length) {
        int count;
        try {
            count = in.readNBytes(target, from, length);
        } catch (IOException | RuntimeException | StackOverflowError e) {
            // The codecs report malformed input with exceptions of many kinds, and gzip recurses for each empty member.
            close();
            throw corrupt(codec, e);
        } finally {
            Reference.reachabilityFence(this);
        }
        position += count;
        if (count < length) {
            close();
        }
        return count;
    }

    private static void close(InputStream stream) {
        try {
            stream.close();
        } catch (IOException e) {
            throw new UncheckedIOException("Could not free a codec", e);
        }
    }

    private static ApiException corrupt(Compression codec, Throwable cause) {
        return new ApiException(
                ErrorCode.CORRUPT_BATCH, "The batch's records are not valid %s data: %s".formatted(codec, cause));
    }
}
