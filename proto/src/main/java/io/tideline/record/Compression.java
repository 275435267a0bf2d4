package io.tideline.record;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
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
import org.xerial.snappy.SnappyOutputStream;

/** The compression codec of the records that follow a batch's header. */
public enum Compression {
    NONE(0),
    GZIP(1),
    SNAPPY(2),
    LZ4(3),
    ZSTD(4);

    private static final Compression[] BY_ID = values();
    static final int GZIP_BUFFER_BYTES = 8 << 10;
    private static final int ZSTD_LEVEL = 3;

    final int id;

    Compression(int id) {
        this.id = id;
    }

    /** The number that stands for the codec in a batch's attributes. */
    public int id() {
        return id;
    }

    static Compression withId(int id) {
        if (id >= BY_ID.length) {
            throw new ApiException(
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
                case GZIP, LZ4 -> writeAndClose(compressing(out), bytes, from, length);
                case SNAPPY -> SnappyFraming.compress(bytes, from, length, out);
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

    /** Opens a compressing stream, for records whose total size is not known. Closing it ends the data. */
    OutputStream compressing(ByteSink out) throws IOException {
        return switch (this) {
            case NONE -> out;
            case GZIP -> new GZIPOutputStream(out, GZIP_BUFFER_BYTES);
            case SNAPPY -> new SnappyOutputStream(out);
            case LZ4 -> new LZ4FrameOutputStream(out, LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB);
            case ZSTD -> new ZstdOutputStreamNoFinalizer(out, RecyclingBufferPool.INSTANCE, ZSTD_LEVEL);
        };
    }

    /**
     * Opens a decompressing stream. On the heap it holds at most two blocks: of 4 MiB for lz4, and of 2 MiB for snappy.
     * Off the heap, zstd and snappy keep as much output as the data refers back to, and refuse data that asks for more
     * than 128 MiB.
     */
    InputStream inflating(ByteBuffer packed) throws IOException {
        var in = new BufferInputStream(packed);
        return switch (this) {
            case NONE -> in;
            case GZIP -> new GZIPInputStream(in, GZIP_BUFFER_BYTES);
            case SNAPPY -> SnappyFraming.inflating(packed);
            case LZ4 -> new LZ4FrameInputStream(in);
            case ZSTD -> new ZstdInputStreamNoFinalizer(in, RecyclingBufferPool.INSTANCE);
        };
    }

    private static void writeAndClose(OutputStream out, byte[] bytes, int from, int length) throws IOException {
        try (out) {
            out.write(bytes, from, length);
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
