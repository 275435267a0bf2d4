package io.tideline.log.segment;

import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.BatchScanner;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.GapIndex;
import io.tideline.log.format.GapIndexWriter;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A view of a segment as it was when the reader was opened. The file stays readable until this is closed, but the
 * methods that use the indexes need the segment to be still in its log.
 */
public final class SegmentReader implements AutoCloseable {
    private final SharedFile pinned;
    private final DiskFile file;
    private final BatchScanner.Extent extent;
    private final SegmentIndex index;
    private final @Nullable GapIndex gaps;

    SegmentReader(SharedFile pinned, DiskFile file, BatchScanner.Extent extent, SegmentIndex index, SegmentGaps gaps) {
        this.pinned = pinned;
        this.file = file;
        this.extent = extent;
        this.index = index;
        this.gaps = gaps.index(extent);
    }

    public DiskFile file() {
        return file;
    }

    public Path path() {
        return extent.path();
    }

    /** Whether the segment has left its log. */
    public boolean isRetired() {
        return pinned.isRetired();
    }

    /** A scanner before the first batch. Uses no index. */
    public BatchScanner scan(int windowBytes) {
        return new BatchScanner(file, extent, windowBytes, gaps);
    }

    /** Whether the segment's gap index has another base offset for the batch at this position. */
    public boolean isMisplaced(long position, BatchView batch) throws IOException {
        return gaps != null && gaps.contradicts(position, batch);
    }

    /** @throws CorruptLogException if it has one of another version */
    public boolean hasGapIndex() throws IOException {
        return gaps != null && gaps.isCurrent();
    }

    /** Reads every header, and syncs the file that it fills. */
    public void writeGapIndexTo(DiskFile draft) throws IOException {
        GapIndexWriter.write(draft, extent, scan(BatchScanner.SCAN_WINDOW));
    }

    /** A scanner shortly before the batch that holds or follows {@code offset}. */
    public BatchScanner scanFrom(long offset, int windowBytes) throws IOException {
        BatchScanner batches = scan(windowBytes);
        if (!jump(batches, offset, 0, extent.sizeInBytes())) {
            batches.seek(0);
        }
        return batches;
    }

    /** The whole batches from the one that holds or follows {@code offset}: the first, and then as many as fit. */
    public Optional<FileRange> locate(long offset, long maxOffsetExclusive, int maxBytes) throws IOException {
        BatchScanner batches = scanFrom(offset, BatchScanner.SEEK_WINDOW);
        do {
            if (!batches.next()) {
                checkIsWhole(batches);
                return Optional.empty();
            }
        } while (batches.header().endOffset() <= offset);
        BatchView batch = batches.header();
        if (batch.endOffset() > maxOffsetExclusive) {
            return Optional.empty();
        }
        long from = batches.position();
        long firstOffset = batch.baseOffset();
        long to = batches.nextPosition();
        long endOffset = batch.endOffset();
        long limit = Math.min(from + maxBytes, extent.sizeInBytes());
        if (!jump(batches, maxOffsetExclusive, to, limit)) {
            batches.seek(to, endOffset);
        }
        while (batches.nextPosition() < limit
                && batches.next()
                && batches.nextPosition() <= limit
                && batch.endOffset() <= maxOffsetExclusive) {
            to = batches.nextPosition();
            endOffset = batch.endOffset();
        }
        return Optional.of(new FileRange((int) from, (int) (to - from), firstOffset, endOffset));
    }

    /** Throws if a scanner ran out of batches before the end offset of a segment that is not being appended to. */
    public void checkIsWhole(BatchScanner exhausted) throws CorruptLogException {
        if (exhausted.previousEndOffset() < extent.maxEndOffset()) {
            throw exhausted.damage("the records from there to offset " + extent.maxEndOffset() + " are missing");
        }
    }

    /** An offset shortly after the first batch that is as late as the timestamp, for {@link #scanFrom}. */
    public long offsetNear(long timestampMs) throws IOException {
        // Each offset entry came with a time entry if the maximum had grown. So no batch reaches the timestamp up to
        // the last offset entry before the first time entry that does.
        return index.firstTimeEntryFrom(timestampMs).orElse(extent.maxEndOffset());
    }

    public Optional<SegmentIndex.TimeIndexEntry> lastTimeEntryBelow(long offset) throws IOException {
        return index.lastTimeEntryBelow(offset);
    }

    @Override
    public void close() {
        pinned.unpin();
    }

    /** Moves the scanner to the entry's batch, if there is such a batch. Else its place is undefined. */
    boolean seek(BatchScanner batches, SegmentIndex.Entry entry) throws IOException {
        batches.seek(entry.position());
        try {
            // Older Kafka followers gave one entry to several batches: the first's position with the last's offset.
            if (!batches.next() || batches.header().endOffset() - 1 > entry.lastOffset()) {
                return false;
            }
        } catch (CorruptLogException wrongEntryOrBatch) {
            // If the batch is corrupt and not the entry, the scan from an earlier entry reports it.
            return false;
        }
        batches.seek(entry.position());
        return true;
    }

    /** Moves to the last indexed batch that lies wholly below the offset and within the positions, if there is one. */
    private boolean jump(BatchScanner batches, long offset, long minPosition, long maxPosition) throws IOException {
        Optional<SegmentIndex.Entry> entry = index.before(offset, maxPosition);
        while (entry.isPresent() && entry.get().position() >= minPosition) {
            if (seek(batches, entry.get())
                    && entry.get().position() + (long) batches.header().sizeInBytes() <= maxPosition) {
                return true;
            }
            entry = index.before(offset, entry.get().position());
        }
        return false;
    }
}
