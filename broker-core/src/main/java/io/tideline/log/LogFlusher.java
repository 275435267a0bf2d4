package io.tideline.log;

import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.segment.LogSegment;
import java.io.IOException;

/** Makes a log durable, beside the owner's appends. A failed fsync fails the directory, so none is ever retried. */
final class LogFlusher {
    private final LogState log;
    /** Whether the folder's own name and its topic id are durable. Guarded by the maintenance lock. */
    private boolean anchored;

    LogFlusher(LogState log) {
        this.log = log;
        this.anchored = log.offsets.flushed > 0;
    }

    void flush() throws IOException {
        log.maintain(() -> sync(true));
    }

    /** Leaves the active segment alone: an fsync can hold up the appends to its file. */
    void flushSealed() throws IOException {
        log.maintain(() -> {
            if (log.offsets.settled < log.segments.active().baseOffset()) {
                sync(false);
            } else if (log.aborts.hasUnsavedBelow(log.offsets.settled)) {
                log.aborts.saveBelow(log.offsets.settled);
            }
        });
    }

    /** Flushes and writes a snapshot at the end, so that recovery has nothing to read. Must not run beside appends. */
    void settle() throws IOException {
        log.maintain(() -> {
            if (log.health.isEndDamaged()) {
                return;
            }
            if (log.offsets.end > 0 || anchored) {
                sync(true);
            }
            log.aborts.saveBelow(Long.MAX_VALUE);
            long end = log.offsets.end;
            if (log.segments.sizeInBytes() > 0 && !log.snapshots.hasOneAt(end)) {
                log.segments.active().syncIndexes();
                log.folder.sync();
                log.snapshots.take(end, log.producers);
                log.snapshots.writeUpTo(end, log.segments::hasBase);
            } else {
                log.segments.active().writeIndexes();
            }
        });
    }

    /** Needs the maintenance lock. */
    void syncDirectoryEntry() throws IOException {
        if (!anchored) {
            log.folder.disk().sync(log.folder.metadataFile());
            log.folder.sync();
            log.folder.disk().syncDirectory(log.folder.parent());
            anchored = true;
        }
    }

    /** A follower that copies a compacted log gets gaps that its own cleaner did not make. */
    private void indexGaps(LogSegment sealed) throws IOException {
        try {
            if (sealed.hasGaps()) {
                sealed.writeGapIndex(FileSuffix.LIVE);
            }
        } catch (CorruptLogException e) {
            log.health.report(e.corruption());
        }
    }

    private void sync(boolean withActive) throws IOException {
        // The end is read first: whatever lies below it is in this active segment or an earlier one.
        long end = log.offsets.end;
        LogSegment active = log.segments.active();
        log.backlog.drain();
        boolean rolled = log.offsets.settled < active.baseOffset();
        for (LogSegment sealed : log.segments.between(log.offsets.settled, active.baseOffset())) {
            sealed.syncBatches();
            sealed.syncIndexes();
            indexGaps(sealed);
            sealed.release();
        }
        if (withActive) {
            active.syncBatches();
        }
        syncDirectoryEntry();
        if (rolled) {
            log.aborts.saveBelow(active.baseOffset());
            log.folder.sync();
        }
        log.epochs.save();
        long sealedEnd = Math.min(active.baseOffset(), log.offsets.end);
        log.offsets.flushed = Math.max(log.offsets.flushed, withActive ? Math.max(end, sealedEnd) : sealedEnd);
        log.snapshots.writeUpTo(sealedEnd, log.segments::hasBase);
        log.offsets.settled = active.baseOffset();
        // The sweep does this too, but passes over a log that is always being flushed.
        active.spillIndexes();
    }
}
