package io.tideline.log.segment;

import static io.tideline.log.format.IndexLayout.OFFSET_ENTRY_BYTES;
import static io.tideline.log.format.IndexLayout.TIME_ENTRY_BYTES;
import static io.tideline.record.BatchView.NO_TIMESTAMP;

import io.tideline.record.BatchView;
import java.nio.ByteBuffer;

/**
 * The end of a {@link SegmentIndex} that appends change: it makes the entries, and keeps them until the index takes them.
 * Its monitor is never held across a call to the disk, so an event loop may wait for it.
 */
final class IndexTail {
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final long baseOffset;
    private ByteBuffer offsets = EMPTY;
    private ByteBuffer times = EMPTY;

    // These two count the entries that have been handed over as well.
    private int offsetCount;
    private int timeCount;

    private int lastIndexedPosition;
    private long lastIndexedTimestamp = NO_TIMESTAMP;
    private long maxTimestamp = NO_TIMESTAMP;
    private long maxTimestampOffset;

    IndexTail(long baseOffset) {
        this.baseOffset = baseOffset;
    }

    synchronized void add(BatchView batch, int position, int intervalBytes) {
        long lastOffset = batch.endOffset() - 1;
        if (batch.maxTimestamp() > maxTimestamp) {
            maxTimestamp = batch.maxTimestamp();
            maxTimestampOffset = lastOffset;
        }
        if (position - lastIndexedPosition > intervalBytes) {
            offsets = IndexFile.withRoom(offsets, OFFSET_ENTRY_BYTES)
                    .putInt(relative(lastOffset))
                    .putInt(position);
            offsetCount++;
            lastIndexedPosition = position;
            addMaxTimestamp();
        }
    }

    /** A segment that takes no more batches ends its time index with its largest timestamp. */
    synchronized void addMaxTimestamp() {
        if (maxTimestamp > lastIndexedTimestamp) {
            times = IndexFile.withRoom(times, TIME_ENTRY_BYTES).put(closingEntry());
            timeCount++;
            lastIndexedTimestamp = maxTimestamp;
        }
    }

    /** What {@link #addMaxTimestamp} would add, which may be nothing. */
    synchronized ByteBuffer closingEntry() {
        return maxTimestamp <= lastIndexedTimestamp
                ? ByteBuffer.allocate(0)
                : ByteBuffer.allocate(TIME_ENTRY_BYTES)
                        .putLong(maxTimestamp)
                        .putInt(relative(maxTimestampOffset))
                        .flip();
    }

    synchronized SegmentIndex.TimeIndexEntry maxTimestampEntry() {
        return new SegmentIndex.TimeIndexEntry(maxTimestamp, maxTimestampOffset);
    }

    /** How many more batches certainly fit, if each file may have this size. */
    synchronized int room(int maxBytes) {
        int keptForMaxTimestamp = 1;
        return Math.min(
                maxBytes / OFFSET_ENTRY_BYTES - offsetCount,
                maxBytes / TIME_ENTRY_BYTES - timeCount - keptForMaxTimestamp);
    }

    /** Moves the new entries to both files at once, because a lookup by time needs each offset entry's time entry. */
    synchronized void drainTo(IndexFile offsetFile, IndexFile timeFile) {
        offsetFile.append(offsets.slice(0, offsets.position()));
        timeFile.append(times.slice(0, times.position()));
        offsets = EMPTY;
        times = EMPTY;
    }

    /** Continues from the last entries of the files. No entry may be waiting here. */
    synchronized void resume(
            int offsetEntries, int timeEntries, int lastPosition, SegmentIndex.TimeIndexEntry lastTimeEntry) {
        offsetCount = offsetEntries;
        timeCount = timeEntries;
        lastIndexedPosition = lastPosition;
        maxTimestamp = lastTimeEntry.timestampMs();
        maxTimestampOffset = lastTimeEntry.offset();
        lastIndexedTimestamp = maxTimestamp;
    }

    private int relative(long offset) {
        return Math.toIntExact(offset - baseOffset);
    }
}
