package io.tideline.log;

import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.BatchScanner;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.IndexCheck;
import io.tideline.log.segment.LogSegment;
import io.tideline.log.segment.SegmentIndex;
import io.tideline.log.segment.SegmentReader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a store's closed segments, round and round and a little at a time, to find damage while other replicas still have
 * the data. A bad batch becomes the log's {@link Log#corruption}; a bad index is rebuilt. For one thread at a time.
 */
public final class Scrubber {
    private static final Logger LOG = LoggerFactory.getLogger(Scrubber.class);
    /** Opening a segment and its indexes counts as much as reading this many bytes. */
    private static final int OPENING_COST = 16 << 10;

    private final LogManager store;
    private final Queue<Log> logsLeft = new ArrayDeque<>();
    private final Queue<LogSegment> segmentsLeft = new ArrayDeque<>();
    private @Nullable Visit visit;
    private @Nullable TruncationGeneration generation;
    private long budget;

    public Scrubber(LogManager store) {
        this.store = store;
    }

    /** Blocks while it checks about this many bytes, from where it stopped. It starts at most one new round. */
    public void scrub(long bytes) {
        // What a large batch overdrew is paid back; what was left over is not saved up.
        budget = Math.min(budget, 0) + bytes;
        if (logsLeft.isEmpty()) {
            logsLeft.addAll(store.logs());
        }
        while (budget > 0 && !logsLeft.isEmpty()) {
            LogState log = logsLeft.element().state;
            if (generation == null) {
                generation = log.steadyGeneration();
                segmentsLeft.addAll(log.segments.between(0, log.offsets.settled));
            }
            if (segmentsLeft.isEmpty()) {
                logsLeft.remove();
                generation = null;
            } else if (advance(log, segmentsLeft.element(), generation)) {
                if (visit != null) {
                    visit.reader.close();
                    visit = null;
                }
                segmentsLeft.remove().release();
            }
        }
    }

    /** Returns whether it is done with the segment. */
    private boolean advance(LogState log, LogSegment segment, TruncationGeneration since) {
        try {
            if (visit == null) {
                budget -= OPENING_COST;
                log.maintain(() -> visit = isCurrent(log, segment, since) ? Visit.of(log, segment) : null);
            }
            Visit current = visit;
            return current == null || !isCurrent(log, segment, since) || check(log, segment, since, current);
        } catch (IOException e) {
            if (isCurrent(log, segment, since)) {
                log.health.failUnlessFull(e);
            }
            LOG.debug("The scrub of {} ended early", segment.path(), e);
            return true;
        }
    }

    private boolean check(LogState log, LogSegment segment, TruncationGeneration since, Visit current)
            throws IOException {
        BatchScanner batches = current.batches;
        while (batches.next()) {
            if (log.epochs.contradicts(batches.load())) {
                throw batches.damage("the batch there has the wrong leader epoch");
            }
            current.sawGap |= batches.header().baseOffset() > batches.previousEndOffset();
            current.indexes.accept(batches.header(), batches.position());
            budget -= batches.header().sizeInBytes();
            if (budget <= 0) {
                return false;
            }
        }
        current.reader.checkIsWhole(batches);
        if (current.sawGap && lacksGapIndex(current.reader)) {
            writeGapIndex(log, segment, since, current.reader);
        }
        List<Corruption> faults = current.indexes.faults();
        if (!faults.isEmpty()) {
            log.maintain(() -> {
                if (isCurrent(log, segment, since)) {
                    LOG.warn("{}. Rebuilding the segment's indexes", faults.get(0));
                    SegmentIndex built = segment.buildIndex(log.config.indexIntervalBytes());
                    log.segments.exclusively(() -> segment.adopt(built));
                }
            });
        }
        return true;
    }

    /** Reading the whole segment takes long, and flushes wait for the lock, so it is held only to create and to rename. */
    private static void writeGapIndex(
            LogState log, LogSegment segment, TruncationGeneration since, SegmentReader reader) throws IOException {
        DiskFile draft;
        log.maintenance.lock();
        try {
            if (!isCurrent(log, segment, since)) {
                return;
            }
            draft = segment.beginGapIndex(FileSuffix.LIVE);
        } finally {
            log.maintenance.unlock();
        }
        try (draft) {
            reader.writeGapIndexTo(draft);
        }
        log.maintain(() -> {
            if (isCurrent(log, segment, since)) {
                segment.finishGapIndex(FileSuffix.LIVE);
            } else {
                log.folder
                        .disk()
                        .delete(log.folder.file(FileKind.GAP_INDEX, segment.baseOffset(), FileSuffix.TEMPORARY));
            }
        });
    }

    /** True of what Kafka or an older release compacted. */
    private static boolean lacksGapIndex(SegmentReader reader) throws IOException {
        try {
            return !reader.hasGapIndex();
        } catch (CorruptLogException e) {
            LOG.warn("{}. Writing it again", e.getMessage());
            return true;
        }
    }

    private static boolean isCurrent(LogState log, LogSegment segment, TruncationGeneration since) {
        return log.health.isOpen()
                && !segment.isRetired()
                && segment.endOffset() > log.offsets.start
                && !since.hasLostAnythingBelow(Long.MAX_VALUE);
    }

    private static final class Visit {
        final SegmentReader reader;
        final BatchScanner batches;
        final IndexCheck indexes;
        boolean sawGap;

        Visit(SegmentReader reader, IndexCheck indexes) {
            this.reader = reader;
            this.batches = reader.scan(BatchScanner.SCAN_WINDOW);
            this.indexes = indexes;
        }

        static Visit of(LogState log, LogSegment segment) throws IOException {
            IndexCheck indexes = IndexCheck.of(log.folder, segment.baseOffset(), true);
            return new Visit(segment.read(), indexes);
        }
    }
}
