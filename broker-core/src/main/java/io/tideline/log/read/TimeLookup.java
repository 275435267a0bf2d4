package io.tideline.log.read;

import io.tideline.log.format.BatchScanner;
import io.tideline.log.segment.LogSegment;
import io.tideline.log.segment.LogSegments;
import io.tideline.log.segment.SegmentIndex;
import io.tideline.log.segment.SegmentReader;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One search by timestamp among the records from a log's start up to a bound. Needs the segments' read lock. */
record TimeLookup(LogSegments segments, long start, long bound) {

    Optional<TimestampedOffset> firstFrom(long timestampMs) throws IOException {
        for (LogSegment segment : segments.from(start)) {
            if (segment.baseOffset() < bound && segment.maxTimestamp() >= timestampMs) {
                try (SegmentReader reader = segment.readWritten()) {
                    long near = timestampMs < 0 ? start : Math.max(start, reader.offsetNear(timestampMs));
                    TimestampedOffset found = next(reader.scanFrom(near, BatchScanner.SEEK_WINDOW), timestampMs, false);
                    if (found != null) {
                        return Optional.of(found);
                    }
                }
            }
        }
        return Optional.empty();
    }

    Optional<TimestampedOffset> latest() throws IOException {
        TimestampedOffset best = null;
        for (LogSegment segment : segments.from(start)) {
            long toBeat = best == null ? BatchView.NO_TIMESTAMP : best.timestampMs();
            if (segment.baseOffset() < bound && segment.maxTimestamp() > toBeat) {
                TimestampedOffset found = latestIn(segment);
                best = found != null && found.timestampMs() > toBeat ? found : best;
            }
        }
        return Optional.ofNullable(best);
    }

    private @Nullable TimestampedOffset latestIn(LogSegment segment) throws IOException {
        try (SegmentReader reader = segment.readWritten()) {
            Optional<SegmentIndex.TimeIndexEntry> timeEntry = reader.lastTimeEntryBelow(bound);
            TimestampedOffset found =
                    timeEntry.isPresent() ? latestFrom(timeEntry.get().offset(), segment, reader) : null;
            // The record that the time index entry names may be gone: below the start offset, or compacted away.
            boolean reachesEntry = found != null
                    && timeEntry.isPresent()
                    && found.timestampMs() >= timeEntry.get().timestampMs();
            return reachesEntry ? found : latestFrom(start, segment, reader);
        }
    }

    private @Nullable TimestampedOffset latestFrom(long offset, LogSegment segment, SegmentReader reader)
            throws IOException {
        BatchScanner batches = reader.scanFrom(offset, BatchScanner.SEEK_WINDOW);
        TimestampedOffset best = next(batches, 0, true);
        while (best != null && best.timestampMs() < segment.maxTimestamp()) {
            TimestampedOffset later = next(batches, best.timestampMs() + 1, true);
            if (later == null) {
                break;
            }
            best = later;
        }
        return best;
    }

    /**
     * Finds the next batch with a record at or after the timestamp. Returns its first such record, or its first with
     * the largest timestamp if {@code latestOfBatch} is set.
     */
    private @Nullable TimestampedOffset next(BatchScanner batches, long timestampMs, boolean latestOfBatch)
            throws IOException {
        TimestampedOffset found = null;
        while (found == null && batches.next() && batches.header().baseOffset() < bound) {
            BatchView batch = batches.header();
            if (batch.endOffset() <= start || batch.maxTimestamp() < timestampMs) {
                continue;
            }
            RecordCursor records = RecordCursor.over(batches.load());
            while (records.next()) {
                boolean better = found == null
                        ? records.timestamp() >= timestampMs
                        : latestOfBatch && records.timestamp() > found.timestampMs();
                if (better && records.offset() >= start && records.offset() < bound) {
                    found = new TimestampedOffset(records.offset(), records.timestamp(), batch.leaderEpoch());
                    if (!latestOfBatch || found.timestampMs() >= batch.maxTimestamp()) {
                        // Decompressing the rest of a large batch can take seconds.
                        break;
                    }
                }
            }
        }
        return found;
    }
}
