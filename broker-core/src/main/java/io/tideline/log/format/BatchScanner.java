package io.tideline.log.format;

import static io.tideline.record.BatchView.HEADER_BYTES;

import io.tideline.log.disk.DiskFile;
import io.tideline.record.BatchView;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over the batches of a {@code .log} file. {@link #next} reads a header and checks framing and offset order;
 * {@link #load} reads the rest and checks the checksum. The caller closes the file.
 */
public final class BatchScanner {
    /** A buffer size that covers the headers between two index entries. */
    public static final int SEEK_WINDOW = (4 << 10) + 2 * HEADER_BYTES;
    /** A buffer size for reading whole segments. */
    public static final int SCAN_WINDOW = 256 << 10;

    /** A corrupt length can span a whole segment, so a larger batch must pass its checksum before it is buffered. */
    private static final int TRUSTED_BYTES = 4 << 20;

    /** What is known of a file without reading it: its batches lie within these bytes and offsets. */
    public record Extent(Path path, long sizeInBytes, long baseOffset, long maxEndOffset) {}

    private final DiskFile file;
    private final Extent extent;
    private final int windowBytes;
    private final @Nullable GapIndex gaps;
    private final BatchView batch = new BatchView();

    private ByteBuffer window = ByteBuffer.allocate(0);
    private long windowStart;
    private long position;
    private long nextPosition;
    private long previousEndOffset;
    private long endOffset;

    public BatchScanner(DiskFile file, Extent extent, int windowBytes) {
        this(file, extent, windowBytes, null);
    }

    public BatchScanner(DiskFile file, Extent extent, int windowBytes, @Nullable GapIndex gaps) {
        this.gaps = gaps;
        this.file = file;
        this.extent = extent;
        this.windowBytes = windowBytes;
        this.endOffset = extent.baseOffset();
    }

    /** Makes the batch at this position the next one. */
    public void seek(long batchPosition) {
        seek(batchPosition, extent.baseOffset());
    }

    /** As {@link #seek(long)}, when the end offset of the previous batch is known. */
    public void seek(long batchPosition, long endOffsetBefore) {
        nextPosition = batchPosition;
        endOffset = endOffsetBefore;
    }

    /** Moves to the next batch, if there is one. */
    public boolean next() throws IOException {
        position = nextPosition;
        previousEndOffset = endOffset;
        long left = extent.sizeInBytes() - position;
        if (left <= 0) {
            return false;
        }
        if (left < HEADER_BYTES) {
            throw damage("the file ends inside a batch's header");
        }
        fill(HEADER_BYTES);
        if (!batch.isFramedWithin(left)) {
            throw damage(
                    batch.isFramedWithin(Integer.MAX_VALUE)
                            ? "a batch runs past the end of the file"
                            : "the bytes there are not a batch of format version 2");
        }
        if (!isInOrder()) {
            throw damage("the batch there claims offset " + batch.baseOffset() + ", which is out of order");
        }
        if (gaps != null && gaps.contradicts(position, batch)) {
            throw damage("the batch there claims offset " + batch.baseOffset() + ", but was stored at another");
        }
        nextPosition = position + batch.sizeInBytes();
        endOffset = batch.endOffset();
        return true;
    }

    /** Only the header's fields may be read, unless the batch has been loaded. Valid until the scanner moves. */
    public BatchView header() {
        return batch;
    }

    /** The whole batch. Valid until the scanner moves. */
    public BatchView load() throws IOException {
        if (batch.sizeInBytes() <= TRUSTED_BYTES || streamedChecksum() == batch.checksum()) {
            fill(batch.sizeInBytes());
            if (batch.hasValidChecksum()) {
                return batch;
            }
        }
        throw damage("the batch there fails its CRC-32C checksum");
    }

    /** Where the current batch starts; after the last one, where it ends. */
    public long position() {
        return position;
    }

    public long nextPosition() {
        return nextPosition;
    }

    /** Where the offsets before {@link #position} end, as far as this scanner has seen. */
    public long previousEndOffset() {
        return previousEndOffset;
    }

    /** Returns an exception that reports the current batch as corrupt. */
    public CorruptLogException damage(String reason) {
        return new CorruptLogException(Corruption.at(extent.path(), position, previousEndOffset, reason));
    }

    private boolean isInOrder() throws IOException {
        long base = batch.baseOffset();
        long end = batch.endOffset();
        if (base < previousEndOffset
                || end <= base
                || end > extent.maxEndOffset()
                || end - 1 - extent.baseOffset() > Integer.MAX_VALUE) {
            return false;
        }
        // The checksum leaves the base offset out. One that damage has raised looks like a gap that compaction left,
        // until the batch after it falls back into that gap.
        long following = position + batch.sizeInBytes();
        if (base == previousEndOffset || extent.sizeInBytes() - following < HEADER_BYTES) {
            return true;
        }
        BatchView next = headerAt(following);
        return !next.isFramedWithin(extent.sizeInBytes() - following)
                || next.baseOffset() <= previousEndOffset
                || next.baseOffset() >= end;
    }

    private BatchView headerAt(long at) throws IOException {
        if (inWindow(at, HEADER_BYTES)) {
            return new BatchView().wrap(window, (int) (at - windowStart));
        }
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
        read(header, at);
        return new BatchView().wrap(header, 0);
    }

    private void fill(int bytes) throws IOException {
        if (!inWindow(position, bytes)) {
            int wanted = (int) Math.min(Math.max(bytes, windowBytes), extent.sizeInBytes() - position);
            if (wanted > window.capacity()) {
                window = ByteBuffer.allocate(wanted);
            }
            // Until the read succeeds the window must match no position.
            windowStart = Long.MAX_VALUE;
            read(window.clear().limit(wanted), position);
            windowStart = position;
        }
        batch.wrap(window, (int) (position - windowStart));
    }

    private boolean inWindow(long at, int bytes) {
        return at >= windowStart && at + bytes <= windowStart + window.limit();
    }

    private int streamedChecksum() throws IOException {
        var crc = new CRC32C();
        ByteBuffer chunk = ByteBuffer.allocate(SCAN_WINDOW);
        for (long at = position + BatchView.CHECKSUM_FROM; at < nextPosition; at += chunk.limit()) {
            read(chunk.clear().limit((int) Math.min(SCAN_WINDOW, nextPosition - at)), at);
            crc.update(chunk.flip());
        }
        return (int) crc.getValue();
    }

    private void read(ByteBuffer target, long at) throws IOException {
        try {
            file.read(target, at);
        } catch (EOFException e) {
            throw damage("the file has shrunk to " + file.size() + " bytes from " + extent.sizeInBytes());
        }
    }
}
