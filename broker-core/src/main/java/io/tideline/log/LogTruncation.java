package io.tideline.log;

import io.tideline.log.format.BatchScanner;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.segment.LogSegment;
import io.tideline.log.segment.SegmentReader;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The ways in which a log loses its end. Each runs while the owner is idle, and is durable on return. The backlog is written
 * before anything changes, so a shortage that stops it leaves the directory online.
 */
final class LogTruncation {
    private final LogState log;
    private final LogFlusher flusher;

    LogTruncation(LogState log, LogFlusher flusher) {
        this.log = log;
        this.flusher = flusher;
    }

    /** @param keep why the records that go must be set aside, if they must */
    void truncateTo(long offset, Optional<SetAsideFolder.Reason> keep) throws IOException {
        unlessDamaged(() -> {
            if (offset >= log.offsets.end) {
                return;
            }
            long boundary = offset < log.offsets.start ? offset : boundaryAtOrBelow(offset);
            if (boundary < log.offsets.start) {
                wipe(Math.min(offset, log.offsets.start), keep);
            } else {
                cut(boundary, keep);
            }
        });
    }

    void restartAt(long offset, Optional<SetAsideFolder.Reason> keep) throws IOException {
        run(() -> wipe(offset, keep));
    }

    void setAsideDamage() throws IOException {
        run(() -> {});
    }

    /** Damaged data is never cut: what is known or turns up on the way is set aside, and then the change is made. */
    private void run(LogState.Work change) throws IOException {
        log.backlog.drain();
        log.maintainOrFail(() -> log.segments.exclusively(() -> {
            while (true) {
                try {
                    Optional<Corruption> known = log.health.corruption();
                    if (known.isPresent()) {
                        setAside(known.get());
                    }
                    change.run();
                    return;
                } catch (CorruptLogException e) {
                    log.health.report(e.corruption());
                }
            }
        }));
    }

    /** Setting damage aside would leave the log shorter than was asked, while others still count on it. */
    private void unlessDamaged(LogState.Work change) throws IOException {
        log.backlog.drain();
        log.maintainOrFail(() -> log.segments.exclusively(() -> {
            try {
                if (log.health.corruption().isEmpty()) {
                    change.run();
                }
            } catch (CorruptLogException e) {
                // The cut may be half done, so nothing can be appended until the damage has been set aside.
                log.health.reportDamagedEnd(e.corruption());
            }
        }));
    }

    private long boundaryAtOrBelow(long offset) throws IOException {
        try (SegmentReader reader = log.segments.holding(offset).read()) {
            BatchScanner batches = reader.scanFrom(offset, BatchScanner.SEEK_WINDOW);
            while (batches.next()) {
                if (batches.header().endOffset() > offset) {
                    break;
                }
            }
            return batches.previousEndOffset();
        }
    }

    /**
     * A change of leader often waits for this, so a cut within the unflushed tail costs one fsync. The indexes, epochs and
     * aborts can wait for the next flush: recovery believes them only below a snapshot, and none is left above the cut.
     */
    private void cut(long boundary, Optional<SetAsideFolder.Reason> keep) throws IOException {
        TailSetAside aside = setAsideFrom(boundary, keep);
        withdrawClaimsAbove(boundary);
        LogSegment last = log.segments.holding(boundary);
        removeSegmentsFrom(last.baseOffset() + 1, aside);
        int formerSize = last.sizeInBytes();
        last.rewind(boundary, log.config.indexIntervalBytes());
        if (aside != null) {
            aside.copyRestOf(last, formerSize);
        }
        SegmentFiles.trim(log.folder, last);
        resumeAtEnd();
        if (!log.producers.rewindTo(log.offsets.end)) {
            rebuildProducers();
        }
    }

    private @Nullable TailSetAside setAsideFrom(long offset, Optional<SetAsideFolder.Reason> keep) throws IOException {
        return keep.isPresent() && offset < log.offsets.end ? TailSetAside.create(log, keep.get(), offset) : null;
    }

    private void removeSegmentsFrom(long baseOffset, @Nullable TailSetAside aside) throws IOException {
        if (aside == null) {
            SegmentFiles.deleteFrom(log, baseOffset);
        } else {
            aside.moveSegmentsFrom(baseOffset);
        }
    }

    private void wipe(long offset, Optional<SetAsideFolder.Reason> keep) throws IOException {
        TailSetAside aside = setAsideFrom(log.offsets.start, keep);
        // A crash at any step leaves a prefix of the old log or an empty one: the oldest segment is the last to go.
        log.segments.announceTruncation(-1);
        withdrawClaimsAbove(log.offsets.start);
        // Once the segments are gone, only the checkpointed start says that nothing below the recovery point is lost.
        log.directory.checkpoints.write();
        log.snapshots.deleteAbove(-1);
        removeSegmentsFrom(log.segments.first().baseOffset() + 1, aside);
        removeSegmentsFrom(0, aside);
        log.epochs.dropFrom(-1);
        log.epochs.save();
        flusher.syncDirectoryEntry();

        log.offsets.end = offset;
        log.offsets.start = offset;
        log.offsets.highWatermark = offset;
        log.offsets.settled = offset;
        log.offsets.lowerClaimsTo(offset);
        log.directory.checkpoints.withdrawAbove(log.name, offset);
        log.segments.add(LogSegment.create(log.folder, offset, FileSuffix.LIVE));
        log.folder.sync();
        log.producers.clear(offset);
        log.offsets.flushed = offset;
        log.directory.checkpoints.write();
    }

    private void setAside(Corruption corruption) throws IOException {
        // The files move before the claims are withdrawn. In the other order, recovery from a crash in between would
        // take the damage for a torn tail and cut it.
        long keptEnd = refetchableFrom(
                log.segments.holding(LogHealth.segmentOf(corruption)).baseOffset());
        long base = log.segments.holding(keptEnd).baseOffset();
        TailSetAside aside = TailSetAside.create(log, SetAsideFolder.Reason.DAMAGED, base);
        log.segments.announceTruncation(base);
        aside.moveSegmentsFrom(base);
        log.segments.add(LogSegment.create(log.folder, base, FileSuffix.LIVE));
        log.folder.sync();
        log.health.forgetDamage();
        if (keptEnd < log.offsets.start) {
            wipe(log.offsets.start, Optional.of(SetAsideFolder.Reason.DAMAGED));
        } else {
            withdrawClaimsAbove(base);
            resumeAtEnd();
            rebuildProducers();
            flusher.settle();
        }
    }

    /**
     * The other replicas may have compacted away a marker that this one is about to lose, so what stays must not end inside a transaction.
     *
     * @return the base of this segment or an earlier one, or an offset below the log if nothing can stay
     */
    private long refetchableFrom(long segmentBase) throws IOException {
        long end = segmentBase;
        while ((log.config.compact() || end < log.offsets.cleaned) && end >= log.offsets.start) {
            long firstOpen = new TransactionScan(log).firstOpenAt(end);
            if (firstOpen >= end) {
                break;
            }
            end = Math.min(firstOpen, log.segments.holding(firstOpen).baseOffset());
        }
        return end;
    }

    private void withdrawClaimsAbove(long offset) throws IOException {
        log.segments.announceTruncation(offset);
        log.recent.clear();
        log.offsets.lowerClaimsTo(offset);
        log.directory.checkpoints.withdrawAbove(log.name, offset);
        log.snapshots.deleteAbove(offset);
    }

    /** Brings all but the producers in line with segments that have been cut. */
    private void resumeAtEnd() throws IOException {
        LogSegment active = log.segments.active();
        long end = active.endOffset();
        log.offsets.end = end;
        log.offsets.settled = Math.min(log.offsets.settled, active.baseOffset());
        log.epochs.dropFrom(end);
        log.aborts.endWith(active);
    }

    /** Reads every header from the newest snapshot on, which may be a whole segment. */
    private void rebuildProducers() throws IOException {
        long snapshotOffset =
                log.snapshots.restore(log.producers, log.segments.first().baseOffset(), log.offsets.end);
        replayProducers(snapshotOffset);
        TransactionScan.holdUncommittedBelow(log, snapshotOffset);
    }

    private void replayProducers(long fromOffset) throws IOException {
        long nowMs = log.nowMs();
        for (LogSegment segment : log.segments.from(fromOffset)) {
            try (SegmentReader reader = segment.read()) {
                BatchScanner batches = reader.scanFrom(fromOffset, BatchScanner.SEEK_WINDOW);
                while (batches.next()) {
                    if (batches.header().endOffset() > fromOffset
                            && batches.header().hasProducer()) {
                        log.producers.apply(batches.header().isControl() ? batches.load() : batches.header(), nowMs);
                        log.producers.onCommitted(log.offsets.highWatermark);
                    }
                }
            }
            segment.release();
        }
    }
}
