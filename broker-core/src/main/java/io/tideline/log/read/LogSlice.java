package io.tideline.log.read;

import io.tideline.log.format.AbortEntry;
import io.tideline.log.format.Corruption;
import io.tideline.log.segment.FileRange;
import io.tideline.log.segment.SegmentReader;
import io.tideline.log.segment.TruncationGeneration;
import io.tideline.log.state.LeaderEpochCache;
import io.tideline.log.state.LogHealth;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A run of whole batches in one segment file. It stays readable until it is closed, whatever retention or compaction
 * does, and only a truncation invalidates it. For one thread at a time.
 */
public final class LogSlice implements AutoCloseable {
    /** The file position of the batches. The file is open as long as the slice is, and is not the caller's to close. */
    public record Place(FileChannel file, long position) {}

    private static final String BAD_CHECKSUM = "the batch there fails its CRC-32C checksum";

    private final LogHealth health;
    private final LeaderEpochCache epochs;
    private final TruncationGeneration generation;
    private final FileRange range;
    private final boolean checked;
    private @Nullable SegmentReader pinned;
    private List<AbortEntry> aborted = List.of();

    /** @param checked false for batches that were validated a moment ago, on their way into the page cache */
    LogSlice(
            LogHealth health,
            LeaderEpochCache epochs,
            TruncationGeneration generation,
            @Nullable SegmentReader pinned,
            FileRange range,
            boolean checked) {
        this.health = health;
        this.epochs = epochs;
        this.generation = generation;
        this.pinned = pinned;
        this.range = range;
        this.checked = checked;
    }

    public int sizeInBytes() {
        return range.sizeInBytes();
    }

    /** The offset to read next. For an empty slice, it is the offset that was asked for. */
    public long endOffset() {
        return range.endOffset();
    }

    /** The aborted transactions that overlap it, if it came from {@code Log.readCommitted}. */
    public List<AbortEntry> aborted() {
        return aborted;
    }

    void setAborted(List<AbortEntry> overlapping) {
        aborted = overlapping;
    }

    /** Whether any of these batches has left the log since the slice was taken. */
    boolean isTruncated() {
        return generation.hasLostAnythingBelow(range.endOffset());
    }

    /**
     * Copies all the batches to the target and advances it. Batches that were not just written are validated.
     *
     * @throws SliceTruncatedException if a truncation invalidated the slice
     * @throws ApiException with {@code STORAGE_FAILURE} if they are damaged, which the log then reports
     */
    public void readInto(ByteBuffer target) throws IOException {
        if (range.sizeInBytes() == 0) {
            return;
        }
        ByteBuffer batches = target.slice(target.position(), range.sizeInBytes());
        readPart(0, batches);
        if (checked) {
            check(segment(), batches);
        }
        target.position(target.position() + range.sizeInBytes());
    }

    /**
     * Fills the target with the bytes that begin {@code from} bytes into the slice, without validating them.
     *
     * @throws SliceTruncatedException if a truncation invalidated the slice
     */
    public void readPart(int from, ByteBuffer target) throws IOException {
        Objects.checkFromIndexSize(from, target.remaining(), range.sizeInBytes());
        SegmentReader segment = segment();
        try {
            segment.file().read(target, (long) range.position() + from);
        } catch (EOFException e) {
            throw damaged(segment, 0, range.minOffset(), "the file has shrunk");
        } catch (IOException e) {
            health.fail(e);
            throw e;
        }
        checkNotTruncated();
    }

    /**
     * Sends as much as the channel takes now, starting {@code from} bytes into the slice, and returns how much. The bytes
     * never enter this process, so nothing checks them.
     *
     * @throws SliceTruncatedException if a truncation invalidated it. Wrong bytes may have left: close the channel.
     */
    public long transferTo(WritableByteChannel channel, long from) throws IOException {
        if (from >= range.sizeInBytes()) {
            return 0;
        }
        checkNotTruncated();
        SegmentReader segment = segment();
        long sent = segment.file().transferTo(range.position() + from, range.sizeInBytes() - from, channel);
        if (sent == 0 && segment.file().size() <= range.position() + from) {
            throw new IOException(damaged(segment, 0, range.minOffset(), "the file has shrunk"));
        }
        checkNotTruncated();
        return sent;
    }

    /** The position for a caller that calls {@code sendfile} itself. It must {@link #checkNotTruncated} each time. */
    public Optional<Place> place() {
        return segment().file().channel().map(file -> new Place(file, range.position()));
    }

    @Override
    public void close() {
        if (pinned != null) {
            pinned.close();
            pinned = null;
        }
    }

    private SegmentReader segment() {
        if (pinned == null) {
            throw new IllegalStateException("The slice is closed");
        }
        return pinned;
    }

    private void check(SegmentReader segment, ByteBuffer batches) throws IOException {
        var batch = new BatchView();
        long end = range.minOffset();
        for (int at = 0; at < batches.limit(); at += batch.sizeInBytes()) {
            batch.wrap(batches, at);
            if (!batch.isFramedWithin(batches.limit() - at) || !batch.hasValidChecksum()) {
                throw damaged(segment, at, end, BAD_CHECKSUM);
            }
            checkPlace(segment, at, end, batch);
            end = batch.endOffset();
        }
    }

    /** The checksum covers neither a batch's offset nor its leader epoch. */
    private void checkPlace(SegmentReader segment, int at, long previousEnd, BatchView batch) throws IOException {
        if (batch.baseOffset() < previousEnd
                || batch.endOffset() > range.endOffset()
                || epochs.contradicts(batch)
                || segment.isMisplaced((long) range.position() + at, batch)) {
            throw damaged(segment, at, previousEnd, "the batch there has the wrong offset or leader epoch");
        }
    }

    /** Reads and checks the header of a slice that is one batch. */
    BatchView readOnlyHeader() throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(BatchView.HEADER_BYTES);
        readPart(0, bytes.duplicate());
        BatchView header = BatchView.of(bytes);
        if (!header.isFramedWithin(sizeInBytes()) || header.sizeInBytes() != sizeInBytes()) {
            throw failedChecksum();
        }
        if (checked) {
            checkPlace(segment(), 0, range.minOffset(), header);
        }
        return header;
    }

    /** Reports the slice's first batch as damaged. */
    ApiException failedChecksum() throws SliceTruncatedException {
        return damaged(segment(), 0, range.minOffset(), BAD_CHECKSUM);
    }

    private ApiException damaged(SegmentReader segment, int at, long offset, String reason)
            throws SliceTruncatedException {
        checkNotTruncated();
        Corruption corruption = Corruption.at(segment.path(), (long) range.position() + at, offset, reason);
        if (!segment.isRetired()) {
            health.report(corruption);
        }
        return health.refusal(corruption);
    }

    public void checkNotTruncated() throws SliceTruncatedException {
        if (isTruncated()) {
            throw new SliceTruncatedException("%s was truncated below offset %d while it was being read"
                    .formatted(health.partition(), range.endOffset()));
        }
    }
}
