package io.tideline.log;

import io.tideline.log.format.FileKind;
import io.tideline.log.format.Stage;
import io.tideline.log.segment.Segment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Says how far a log's start should move, and deletes the segments that it has moved past. */
final class LogRetention {
    private record Deleted(Path file, long atMs) {}

    private final LogState log;
    private final Queue<Deleted> lingering = new ConcurrentLinkedQueue<>();

    LogRetention(LogState log) {
        this.log = log;
    }

    long wantedStart() {
        LogConfig.Retention limits = log.config.retention();
        long nowMs = log.nowMs();
        long start = log.offsets.start;
        long bytesAfter = log.segments.sizeInBytes();
        for (Segment segment : log.segments.all()) {
            long end = segment.endOffset();
            bytesAfter -= segment.sizeInBytes();
            boolean goes = end <= start
                    || bytesAfter >= limits.maxBytes()
                    || nowMs - segment.lastWrittenMs(nowMs) > limits.maxAgeMs();
            // One without timestamps, such as compaction can leave, also goes when a later one does.
            if (end > log.offsets.highWatermark || (!goes && segment.maxTimestamp() >= 0)) {
                break;
            }
            start = goes ? Math.max(start, end) : start;
        }
        return start;
    }

    boolean hasFilesToDelete() {
        Deleted oldest = lingering.peek();
        return (oldest != null && isDue(oldest))
                || log.segments.all().stream()
                        .findFirst()
                        .filter(this::isObsolete)
                        .isPresent();
    }

    void deleteFiles() throws IOException {
        log.maintain(() -> {
            for (Segment first = log.segments.first(); isObsolete(first); first = log.segments.first()) {
                remove(first);
            }
            for (Deleted oldest = lingering.peek(); oldest != null && isDue(oldest); oldest = lingering.peek()) {
                log.folder.disk().delete(oldest.file());
                lingering.remove();
            }
        });
    }

    /** Only a settled segment may go: the name of the next must be durable, or the log could forget where it ends. */
    private boolean isObsolete(Segment segment) {
        return segment.baseOffset() < log.offsets.settled
                && segment.endOffset() <= log.offsets.start
                && !log.health.isEndDamaged();
    }

    private boolean isDue(Deleted deleted) {
        return log.nowMs() - deleted.atMs() >= log.config.retention().deleteDelayMs() || !log.directory.space.hasRoom();
    }

    private void remove(Segment segment) throws IOException {
        long base = segment.baseOffset();
        Path deleted = log.folder.file(FileKind.LOG, base, Stage.DELETED);
        log.segments.exclusively(() -> {
            if (log.folder.disk().exists(segment.path())) {
                log.folder.disk().rename(segment.path(), deleted);
            }
            log.segments.remove(segment);
            log.aborts.forget(base);
        });
        lingering.add(new Deleted(deleted, log.nowMs()));
        // One at a time, or a power loss could bring back this segment and not the next, which would leave a hole.
        log.folder.sync();
        SegmentFiles.deleteIndexes(log.folder, base);
        log.snapshots.deleteBetween(-1, log.segments.first().baseOffset());
        // Only now: until its segments are gone, a crash can move the start back.
        log.epochs.dropBelow(log.segments.first().baseOffset());
        if (log.health
                .damage()
                .filter(damage -> LogHealth.segmentOf(damage) == base)
                .isPresent()) {
            log.health.forgetDamage();
        }
    }
}
