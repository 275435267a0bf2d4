package io.tideline.record;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.tideline.model.Failure;
import io.tideline.v1.ErrorCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4FrameInputStream;
import net.jpountz.lz4.LZ4FrameOutputStream;

/** How the records after a batch's header are packed. */
public enum Compression {
    NONE(0),
    GZIP(1),
    SNAPPY(2),
    LZ4(3),
    ZSTD(4);

    /** The most that the records of one compressed batch may inflate to: 64 MiB. */
    public static final int MAX_INFLATED_BYTES = 64 << 20;

    private static final Compression[] BY_ID = values();
    private static final int GZIP_BUFFER_BYTES = 8 << 10;
    private static final int ZSTD_LEVEL = 3;

    final int id;

    Compression(int id) {
        this.id = id;
    }

    static Compression withId(int id) {
        if (id >= BY_ID.length) {
            throw new Failure(
                    ErrorCode.CORRUPT_BATCH,
                    "The batch names compression codec " + id + ". Use none, gzip, snappy, lz4 or zstd.");
        }
        return BY_ID[id];
    }

    void compress(ByteBuffer records, ByteSink out) {
        ByteBuffer heap = onHeap(records);
        byte[] bytes = heap.array();
        int from = heap.arrayOffset() + heap.position();
        int length = heap.remaining();
        try {
            switch (this) {
                case NONE -> out.write(bytes, from, length);
                case GZIP -> writeAndClose(new GZIPOutputStream(out, GZIP_BUFFER_BYTES), bytes, from, length);
                case SNAPPY -> SnappyFraming.compress(bytes, from, length, out);
                case LZ4 ->
                    writeAndClose(
                            new LZ4FrameOutputStream(out, LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB),
                            bytes,
                            from,
                            length);
                case ZSTD -> {
                    int bound = Math.toIntExact(Zstd.compressBound(length));
                    byte[] target = out.reserve(bound);
                    out.advance(
                            (int) Zstd.compressByteArray(target, out.size(), bound, bytes, from, length, ZSTD_LEVEL));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Could not compress with " + this, e);
        }
    }

    /** @throws Failure with {@code CORRUPT_BATCH}, or {@code BATCH_TOO_LARGE} as soon as the output passes the limit */
    ByteBuffer inflate(ByteBuffer packed, int maxBytes) {
        ByteBuffer heap = onHeap(packed);
        byte[] bytes = heap.array();
        int from = heap.arrayOffset() + heap.position();
        int length = heap.remaining();
        var in = new ByteArrayInputStream(bytes, from, length);
        var out = new ByteSink((int) Math.min(maxBytes, 4L * length), maxBytes);
        try {
            switch (this) {
                case NONE -> out.write(bytes, from, length);
                case GZIP -> readAndClose(new GZIPInputStream(in, GZIP_BUFFER_BYTES), out);
                case SNAPPY -> SnappyFraming.inflate(bytes, from, length, out);
                case LZ4 -> readAndClose(new LZ4FrameInputStream(in), out);
                case ZSTD -> readAndClose(new ZstdInputStreamNoFinalizer(in, RecyclingBufferPool.INSTANCE), out);
            }
        } catch (Failure tooLarge) {
            throw tooLarge;
        } catch (IOException | RuntimeException e) {
            // The codec libraries report malformed input with unchecked exceptions of many kinds.
            throw new Failure(
                    ErrorCode.CORRUPT_BATCH, "The batch's records are not valid %s data: %s".formatted(this, e));
        }
        return out.toBuffer();
    }

    private static void writeAndClose(OutputStream out, byte[] bytes, int from, int length) throws IOException {
        try (out) {
            out.write(bytes, from, length);
        }
    }

    private static void readAndClose(InputStream in, ByteSink out) throws IOException {
        try (in) {
            out.drain(in);
        }
    }

    private static ByteBuffer onHeap(ByteBuffer buffer) {
        return buffer.hasArray()
                ? buffer
                : ByteBuffer.allocate(buffer.remaining())
                        .put(buffer.duplicate())
                        .flip();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
