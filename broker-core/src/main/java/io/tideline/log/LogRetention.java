package io.tideline.log;

import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.segment.LogSegment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Says how far a log's start should move, and deletes the segments that it has moved past. */
final class LogRetention {
    private record Deleted(Path file, long atUptimeMs) {}

    private final LogState log;
    private final Queue<Deleted> lingering = new ConcurrentLinkedQueue<>();

    LogRetention(LogState log) {
        this.log = log;
    }

    Optional<ExpiredSegments> expired() {
        LogConfig.Retention limits = log.config.retention();
        log.ages.observe();
        long start = log.offsets.start;
        long bytesAfter = log.segments.sizeInBytes();
        long bytes = 0;
        Set<String> exceeded = new TreeSet<>();
        Optional<ExpiredSegments> expired = Optional.empty();
        for (LogSegment segment : log.segments.all()) {
            long end = segment.endOffset();
            bytesAfter -= segment.sizeInBytes();
            if (end <= start) {
                continue;
            }
            boolean tooOld = log.ages.newestAgeMs(segment) > limits.maxAgeMs();
            boolean goes = tooOld || bytesAfter >= limits.maxBytes();
            // One that compaction has emptied also goes when a later one does.
            if (end > log.offsets.highWatermark || (!goes && segment.mayHoldRecords())) {
                break;
            }
            bytes += segment.sizeInBytes();
            if (goes) {
                exceeded.add(tooOld ? "retention.ms=" + limits.maxAgeMs() : "retention.bytes=" + limits.maxBytes());
                expired = Optional.of(new ExpiredSegments(start, end, bytes, List.copyOf(exceeded)));
            }
        }
        return expired;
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
            for (LogSegment first = log.segments.first(); isObsolete(first); first = log.segments.first()) {
                remove(first);
            }
            for (Deleted oldest = lingering.peek(); oldest != null && isDue(oldest); oldest = lingering.peek()) {
                log.folder.disk().delete(oldest.file());
                lingering.remove();
            }
        });
    }

    /** Only a settled segment may go: the name of the next must be durable, or the log could forget where it ends. */
    private boolean isObsolete(LogSegment segment) {
        return segment.baseOffset() < log.offsets.settled
                && segment.endOffset() <= log.offsets.start
                && !log.health.isEndDamaged();
    }

    private boolean isDue(Deleted deleted) {
        return log.clock().uptimeMs() - deleted.atUptimeMs()
                        >= log.config.retention().deleteDelayMs()
                || !log.directory.space.hasRoom();
    }

    private void remove(LogSegment segment) throws IOException {
        long base = segment.baseOffset();
        Path deleted = log.folder.file(FileKind.LOG, base, FileSuffix.DELETED);
        log.segments.exclusively(() -> {
            if (log.folder.disk().exists(segment.path())) {
                log.folder.disk().rename(segment.path(), deleted);
            }
            log.segments.remove(segment);
            log.aborts.forget(base);
        });
        lingering.add(new Deleted(deleted, log.clock().uptimeMs()));
        // One at a time, or a power loss could bring back this segment and not the next, which would leave a hole.
        log.folder.sync();
        SegmentFiles.deleteIndexes(log.folder, base);
        log.snapshots.deleteBetween(-1, log.segments.first().baseOffset());
        // Only now: until its segments are gone, a crash can move the start back.
        log.epochs.dropBelow(log.segments.first().baseOffset());
        if (log.health
                .corruption()
                .filter(corruption -> LogHealth.segmentOf(corruption) == base)
                .isPresent()) {
            log.health.forgetDamage();
        }
    }
}
