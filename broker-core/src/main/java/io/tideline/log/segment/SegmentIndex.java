package io.tideline.log.segment;

import static io.tideline.log.format.IndexLayout.BATCH_OFFSET;
import static io.tideline.log.format.IndexLayout.BATCH_POSITION;
import static io.tideline.log.format.IndexLayout.OFFSET_ENTRY_BYTES;
import static io.tideline.log.format.IndexLayout.TIMESTAMP;
import static io.tideline.log.format.IndexLayout.TIMESTAMP_OFFSET;
import static io.tideline.log.format.IndexLayout.TIME_ENTRY_BYTES;
import static io.tideline.record.BatchView.NO_TIMESTAMP;

import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.record.BatchView;
import io.tideline.thread.LoopThreads;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A segment's offset index and time index. What they hold depends only on the batches and the interval, so replicas get
 * the same files. Thread-safe. The monitor keeps a mapping from going away under a reader and is held across calls to the
 * disk, so what an append needs is in an {@link IndexTail}, which has a monitor of its own.
 */
public final class SegmentIndex {
    record Entry(long lastOffset, int position) {}

    /** No record up to {@code offset} is later than {@code timestampMs}, and the batch there is the first that late. */
    public record TimeIndexEntry(long timestampMs, long offset) {}

    private final LogFolder folder;
    private final long baseOffset;
    private final IndexFile offsets;
    private final IndexFile times;

    private final IndexTail tail;

    private SegmentIndex(LogFolder folder, long baseOffset, IndexFile offsets, IndexFile times) {
        this.folder = folder;
        this.baseOffset = baseOffset;
        this.offsets = offsets;
        this.times = times;
        this.tail = new IndexTail(baseOffset);
    }

    static SegmentIndex create(LogFolder folder, long baseOffset, FileSuffix suffix) throws IOException {
        SegmentIndex index = empty(folder, baseOffset, suffix);
        index.createFiles();
        return index;
    }

    /** An index that takes entries at once. Nothing may read or write its files before {@link #createFiles}. */
    static SegmentIndex empty(LogFolder folder, long baseOffset, FileSuffix suffix) {
        return new SegmentIndex(
                folder,
                baseOffset,
                IndexFile.empty(
                        folder.disk(), folder.file(FileKind.OFFSET_INDEX, baseOffset, suffix), OFFSET_ENTRY_BYTES),
                IndexFile.empty(folder.disk(), folder.file(FileKind.TIME_INDEX, baseOffset, suffix), TIME_ENTRY_BYTES));
    }

    /** Opens stored indexes. Follow with {@link #trustAll} or {@link #rewind}. */
    static SegmentIndex open(LogFolder folder, long baseOffset) throws IOException {
        return new SegmentIndex(
                folder,
                baseOffset,
                IndexFile.open(folder.disk(), folder.file(FileKind.OFFSET_INDEX, baseOffset), OFFSET_ENTRY_BYTES),
                IndexFile.open(folder.disk(), folder.file(FileKind.TIME_INDEX, baseOffset), TIME_ENTRY_BYTES));
    }

    synchronized void createFiles() throws IOException {
        offsets.createFile();
        times.createFile();
    }

    void add(BatchView batch, int position, int intervalBytes) {
        tail.add(batch, position, intervalBytes);
    }

    void addMaxTimestamp() {
        tail.addMaxTimestamp();
    }

    long maxTimestamp() {
        return tail.maxTimestampEntry().timestampMs();
    }

    int room(int maxBytes) {
        return tail.room(maxBytes);
    }

    /** The last batch in the index that ends at or below {@code offset} and starts below {@code position}. */
    synchronized Optional<Entry> before(long offset, long position) throws IOException {
        takeTail();
        if (!offsets.isReadable()) {
            return Optional.empty();
        }
        int count = offsets.countWhile(i -> offsetAt(i) < offset && offsets.intAt(i, BATCH_POSITION) < position);
        return count == 0
                ? Optional.empty()
                : Optional.of(new Entry(offsetAt(count - 1), offsets.intAt(count - 1, BATCH_POSITION)));
    }

    /** The offset of the first time entry at or after the timestamp. */
    synchronized OptionalLong firstTimeEntryFrom(long timestampMs) throws IOException {
        takeTail();
        if (!times.isReadable()) {
            return OptionalLong.of(baseOffset);
        }
        int earlier = times.countWhile(i -> times.longAt(i, TIMESTAMP) < timestampMs);
        return earlier == times.count() ? OptionalLong.empty() : OptionalLong.of(timeOffsetAt(earlier));
    }

    synchronized Optional<TimeIndexEntry> lastTimeEntryBelow(long offset) throws IOException {
        takeTail();
        int count = times.isReadable() ? times.countWhile(i -> timeOffsetAt(i) < offset) : 0;
        return count == 0
                ? Optional.empty()
                : Optional.of(new TimeIndexEntry(times.longAt(count - 1, TIMESTAMP), timeOffsetAt(count - 1)));
    }

    /** Takes the files as they are, and returns whether they look like those of a sealed segment. */
    synchronized boolean trustAll() throws IOException {
        resumeFromLastEntries();
        return !offsets.needsTruncate() && !times.needsTruncate() && (offsets.count() == 0 || lastPosition() > 0);
    }

    /** Whether either index has an entry for this offset or a later one. */
    synchronized boolean reaches(long offset) throws IOException {
        takeTail();
        return (offsets.count() > 0 && offsetAt(offsets.count() - 1) >= offset)
                || (times.count() > 0 && tail.maxTimestampEntry().offset() >= offset);
    }

    /**
     * Truncates the indexes after the last entry below {@code offset}, and returns that entry. Whatever a crash or
     * Kafka's preallocation left behind the valid entries is dropped too.
     */
    synchronized Optional<Entry> rewind(long offset) throws IOException {
        takeTail();
        int kept = 0;
        var last = new Entry(baseOffset - 1, 0);
        for (; kept < offsets.count(); kept++) {
            var next = new Entry(offsetAt(kept), offsets.intAt(kept, BATCH_POSITION));
            if (next.lastOffset >= offset || next.lastOffset <= last.lastOffset || next.position <= last.position) {
                break;
            }
            last = next;
        }
        int timesKept = 0;
        for (var timeEntry = new TimeIndexEntry(0, baseOffset - 1); timesKept < times.count(); timesKept++) {
            var next = new TimeIndexEntry(times.longAt(timesKept, TIMESTAMP), timeOffsetAt(timesKept));
            if (next.timestampMs <= timeEntry.timestampMs
                    || next.offset <= timeEntry.offset
                    || next.offset > last.lastOffset) {
                break;
            }
            timeEntry = next;
        }
        // Without a time entry nothing says what the largest timestamp so far was.
        offsets.keepFirst(timesKept == 0 ? 0 : kept);
        times.keepFirst(timesKept);
        resumeFromLastEntries();
        return offsets.count() == 0 ? Optional.empty() : Optional.of(last);
    }

    synchronized void spillIfLarge() throws IOException {
        takeTail();
        offsets.spillIfLarge();
        times.spillIfLarge();
    }

    synchronized void spill() throws IOException {
        takeTail();
        offsets.spill();
        times.spill();
    }

    /** Leaves both files complete, as a sealed segment's are. */
    synchronized void write() throws IOException {
        takeTail();
        int before = times.count();
        times.append(tail.closingEntry());
        try {
            offsets.write();
            times.write();
        } finally {
            // If more batches follow, the closing entry must go, or this replica's file would differ from others'.
            times.keepFirst(before);
        }
    }

    /** Holds no lock during the fsyncs, which lookups would wait for. */
    void sync() throws IOException {
        write();
        folder.disk().sync(offsets.path());
        folder.disk().sync(times.path());
    }

    synchronized void moveTo(FileSuffix suffix) throws IOException {
        offsets.rename(folder.file(FileKind.OFFSET_INDEX, baseOffset, suffix));
        times.rename(folder.file(FileKind.TIME_INDEX, baseOffset, suffix));
    }

    synchronized void unmap() {
        offsets.unmap();
        times.unmap();
    }

    private void takeTail() {
        LoopThreads.checkMayBlock("use a segment's index");
        tail.drainTo(offsets, times);
    }

    private void resumeFromLastEntries() throws IOException {
        int last = times.count() - 1;
        TimeIndexEntry timeEntry = last < 0
                ? new TimeIndexEntry(NO_TIMESTAMP, baseOffset)
                : new TimeIndexEntry(times.longAt(last, TIMESTAMP), timeOffsetAt(last));
        tail.resume(offsets.count(), times.count(), lastPosition(), timeEntry);
    }

    private int lastPosition() throws IOException {
        return offsets.count() == 0 ? 0 : offsets.intAt(offsets.count() - 1, BATCH_POSITION);
    }

    private long offsetAt(int entry) throws IOException {
        return baseOffset + offsets.intAt(entry, BATCH_OFFSET);
    }

    private long timeOffsetAt(int entry) throws IOException {
        return baseOffset + times.intAt(entry, TIMESTAMP_OFFSET);
    }
}
