package io.tideline.log.segment;

import static io.tideline.log.format.IndexLayout.BATCH_OFFSET;
import static io.tideline.log.format.IndexLayout.BATCH_POSITION;
import static io.tideline.log.format.IndexLayout.OFFSET_ENTRY_BYTES;
import static io.tideline.log.format.IndexLayout.TIMESTAMP;
import static io.tideline.log.format.IndexLayout.TIMESTAMP_OFFSET;
import static io.tideline.log.format.IndexLayout.TIME_ENTRY_BYTES;
import static io.tideline.record.BatchView.NO_TIMESTAMP;

import io.tideline.log.format.FileKind;
import io.tideline.log.format.LogFolder;
import io.tideline.log.format.Stage;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A segment's offset index and time index. What they hold depends only on the batches and the interval, so replicas get
 * the same files. Thread-safe; the monitor also keeps a mapping from going away under a reader.
 */
public final class SegmentIndex {
    record Entry(long lastOffset, int position) {}

    /** No record up to {@code offset} is later than {@code timestampMs}, and the batch there is the first that late. */
    public record Peak(long timestampMs, long offset) {}

    private final LogFolder folder;
    private final long baseOffset;
    private final IndexFile offsets;
    private final IndexFile times;

    private int lastIndexedPosition;
    private long lastIndexedTimestamp = NO_TIMESTAMP;
    private long maxTimestamp = NO_TIMESTAMP;
    private long maxTimestampOffset;

    private SegmentIndex(LogFolder folder, long baseOffset, IndexFile offsets, IndexFile times) {
        this.folder = folder;
        this.baseOffset = baseOffset;
        this.offsets = offsets;
        this.times = times;
    }

    static SegmentIndex create(LogFolder folder, long baseOffset, Stage stage) throws IOException {
        return new SegmentIndex(
                folder,
                baseOffset,
                IndexFile.create(
                        folder.disk(), folder.file(FileKind.OFFSET_INDEX, baseOffset, stage), OFFSET_ENTRY_BYTES),
                IndexFile.create(folder.disk(), folder.file(FileKind.TIME_INDEX, baseOffset, stage), TIME_ENTRY_BYTES));
    }

    /** Follow with {@link #trustAll} or {@link #rewind}. */
    static SegmentIndex open(LogFolder folder, long baseOffset) throws IOException {
        return new SegmentIndex(
                folder,
                baseOffset,
                IndexFile.open(folder.disk(), folder.file(FileKind.OFFSET_INDEX, baseOffset), OFFSET_ENTRY_BYTES),
                IndexFile.open(folder.disk(), folder.file(FileKind.TIME_INDEX, baseOffset), TIME_ENTRY_BYTES));
    }

    synchronized void add(BatchView batch, int position, int intervalBytes) {
        long lastOffset = batch.endOffset() - 1;
        if (batch.maxTimestamp() > maxTimestamp) {
            maxTimestamp = batch.maxTimestamp();
            maxTimestampOffset = lastOffset;
        }
        if (position - lastIndexedPosition > intervalBytes) {
            offsets.append().putInt(relative(lastOffset)).putInt(position);
            lastIndexedPosition = position;
            addMaxTimestamp();
        }
    }

    /** A segment that takes no more batches ends its time index with its largest timestamp. */
    synchronized void addMaxTimestamp() {
        if (maxTimestamp > lastIndexedTimestamp) {
            times.append().putLong(maxTimestamp).putInt(relative(maxTimestampOffset));
            lastIndexedTimestamp = maxTimestamp;
        }
    }

    synchronized long maxTimestamp() {
        return maxTimestamp;
    }

    /** How many more batches certainly fit, if each file may have this size. */
    synchronized int room(int maxBytes) {
        int keptForMaxTimestamp = 1;
        return Math.min(
                maxBytes / OFFSET_ENTRY_BYTES - offsets.count(),
                maxBytes / TIME_ENTRY_BYTES - times.count() - keptForMaxTimestamp);
    }

    /** The last batch in the index that ends at or below {@code offset} and starts below {@code position}. */
    synchronized Optional<Entry> before(long offset, long position) throws IOException {
        if (!offsets.isReadable()) {
            return Optional.empty();
        }
        int count = offsets.countWhile(i -> offsetAt(i) < offset && offsets.intAt(i, BATCH_POSITION) < position);
        return count == 0
                ? Optional.empty()
                : Optional.of(new Entry(offsetAt(count - 1), offsets.intAt(count - 1, BATCH_POSITION)));
    }

    /** The offset of the first time entry at or after the timestamp. */
    synchronized OptionalLong firstPeakFrom(long timestampMs) throws IOException {
        if (!times.isReadable()) {
            return OptionalLong.of(baseOffset);
        }
        int earlier = times.countWhile(i -> times.longAt(i, TIMESTAMP) < timestampMs);
        return earlier == times.count() ? OptionalLong.empty() : OptionalLong.of(timeOffsetAt(earlier));
    }

    synchronized Optional<Peak> lastPeakBelow(long offset) throws IOException {
        int count = times.isReadable() ? times.countWhile(i -> timeOffsetAt(i) < offset) : 0;
        return count == 0
                ? Optional.empty()
                : Optional.of(new Peak(times.longAt(count - 1, TIMESTAMP), timeOffsetAt(count - 1)));
    }

    /** Takes the files as they are, and returns whether they look like those of a sealed segment. */
    synchronized boolean trustAll() throws IOException {
        resumeFromLastEntries();
        return !offsets.isRagged() && !times.isRagged() && (offsets.count() == 0 || lastIndexedPosition > 0);
    }

    /** Whether either index speaks of this offset or a later one. */
    synchronized boolean reaches(long offset) throws IOException {
        return (offsets.count() > 0 && offsetAt(offsets.count() - 1) >= offset)
                || (times.count() > 0 && maxTimestampOffset >= offset);
    }

    /**
     * Goes back to how it was just after its last entry below {@code offset}, which it returns. Whatever a crash or
     * Kafka's preallocation left behind the good entries goes too.
     */
    synchronized Optional<Entry> rewind(long offset) throws IOException {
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
        for (var peak = new Peak(0, baseOffset - 1); timesKept < times.count(); timesKept++) {
            var next = new Peak(times.longAt(timesKept, TIMESTAMP), timeOffsetAt(timesKept));
            if (next.timestampMs <= peak.timestampMs || next.offset <= peak.offset || next.offset > last.lastOffset) {
                break;
            }
            peak = next;
        }
        // Without a time entry nothing says what the largest timestamp so far was.
        offsets.keepFirst(timesKept == 0 ? 0 : kept);
        times.keepFirst(timesKept);
        resumeFromLastEntries();
        return offsets.count() == 0 ? Optional.empty() : Optional.of(last);
    }

    synchronized void spillIfLarge() throws IOException {
        offsets.spillIfLarge();
        times.spillIfLarge();
    }

    synchronized void spill() throws IOException {
        offsets.spill();
        times.spill();
    }

    /** Leaves both files complete, as a sealed segment's are. */
    synchronized void write() throws IOException {
        int before = times.count();
        long timestampBefore = lastIndexedTimestamp;
        addMaxTimestamp();
        try {
            offsets.write();
            times.write();
        } finally {
            // If more batches follow, the closing entry must go, or this replica's file would differ from others'.
            times.keepFirst(before);
            lastIndexedTimestamp = timestampBefore;
        }
    }

    /** Holds no lock during the fsyncs, which lookups would wait for. */
    void sync() throws IOException {
        write();
        folder.disk().sync(offsets.path());
        folder.disk().sync(times.path());
    }

    synchronized void moveTo(Stage stage) throws IOException {
        offsets.rename(folder.file(FileKind.OFFSET_INDEX, baseOffset, stage));
        times.rename(folder.file(FileKind.TIME_INDEX, baseOffset, stage));
    }

    synchronized void unmap() {
        offsets.unmap();
        times.unmap();
    }

    private void resumeFromLastEntries() throws IOException {
        lastIndexedPosition = offsets.count() == 0 ? 0 : offsets.intAt(offsets.count() - 1, BATCH_POSITION);
        maxTimestamp = times.count() == 0 ? NO_TIMESTAMP : times.longAt(times.count() - 1, TIMESTAMP);
        maxTimestampOffset = times.count() == 0 ? baseOffset : timeOffsetAt(times.count() - 1);
        lastIndexedTimestamp = maxTimestamp;
    }

    private long offsetAt(int entry) throws IOException {
        return baseOffset + offsets.intAt(entry, BATCH_OFFSET);
    }

    private long timeOffsetAt(int entry) throws IOException {
        return baseOffset + times.intAt(entry, TIMESTAMP_OFFSET);
    }

    private int relative(long offset) {
        return Math.toIntExact(offset - baseOffset);
    }
}
