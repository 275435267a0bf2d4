package io.tideline.log.cleaner;

import io.tideline.log.config.BrokerClock;
import io.tideline.log.config.LogConfig;
import io.tideline.log.directory.FreeSpace;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.segment.LogOffsets;
import io.tideline.log.segment.LogSegment;
import io.tideline.log.segment.LogSegments;
import io.tideline.log.segment.SegmentFiles;
import io.tideline.log.state.LeaderEpochCache;
import io.tideline.log.state.LogHealth;
import io.tideline.log.state.MaintenanceLock;
import io.tideline.log.state.SegmentAges;
import io.tideline.log.txn.AbortIndex;
import io.tideline.log.txn.ProducerSnapshots;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/** The retention of a log: it computes how far the start offset should move, and deletes the segments below it. */
public final class LogRetention {
    private record Deleted(Path file, long atUptimeMs) {}

    private final LogFolder folder;
    private final Supplier<LogConfig> config;
    private final BrokerClock clock;
    private final FreeSpace space;
    private final LogHealth health;
    private final MaintenanceLock maintenance;
    private final LogOffsets offsets;
    private final LogSegments segments;
    private final LeaderEpochCache epochs;
    private final SegmentAges ages;
    private final ProducerSnapshots snapshots;
    private final AbortIndex aborts;
    private final Queue<Deleted> pendingDeletes = new ConcurrentLinkedQueue<>();

    public LogRetention(
            LogFolder folder,
            Supplier<LogConfig> config,
            BrokerClock clock,
            FreeSpace space,
            LogHealth health,
            MaintenanceLock maintenance,
            LogOffsets offsets,
            LogSegments segments,
            LeaderEpochCache epochs,
            SegmentAges ages,
            ProducerSnapshots snapshots,
            AbortIndex aborts) {
        this.folder = folder;
        this.config = config;
        this.clock = clock;
        this.space = space;
        this.health = health;
        this.maintenance = maintenance;
        this.offsets = offsets;
        this.segments = segments;
        this.epochs = epochs;
        this.ages = ages;
        this.snapshots = snapshots;
        this.aborts = aborts;
    }

    public Optional<ExpiredSegments> expired() {
        LogConfig.Retention limits = config.get().retention();
        ages.observe();
        long start = offsets.start;
        long bytesAfter = segments.sizeInBytes();
        long bytes = 0;
        Set<String> exceeded = new TreeSet<>();
        Optional<ExpiredSegments> expired = Optional.empty();
        for (LogSegment segment : segments.all()) {
            long end = segment.endOffset();
            bytesAfter -= segment.sizeInBytes();
            if (end <= start) {
                continue;
            }
            boolean tooOld = ages.newestAgeMs(segment) > limits.maxAgeMs();
            boolean goes = tooOld || bytesAfter >= limits.maxBytes();
            // A segment that compaction has emptied also expires when a later one does.
            if (end > offsets.highWatermark || (!goes && segment.mayHoldRecords())) {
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

    public boolean hasFilesToDelete() {
        Deleted oldest = pendingDeletes.peek();
        return (oldest != null && isDue(oldest))
                || segments.all().stream().findFirst().filter(this::isObsolete).isPresent();
    }

    public void deleteFiles() throws IOException {
        maintenance.run(() -> {
            for (LogSegment first = segments.first(); isObsolete(first); first = segments.first()) {
                remove(first);
            }
            for (Deleted oldest = pendingDeletes.peek();
                    oldest != null && isDue(oldest);
                    oldest = pendingDeletes.peek()) {
                folder.disk().delete(oldest.file());
                pendingDeletes.remove();
            }
        });
    }

    /** A segment may go only once the next one's name is durable, or a crash could lose the log's end offset. */
    private boolean isObsolete(LogSegment segment) {
        return segment.baseOffset() < offsets.firstUnsyncedBase
                && segment.endOffset() <= offsets.start
                && !health.isEndDamaged();
    }

    private boolean isDue(Deleted deleted) {
        return clock.uptimeMs() - deleted.atUptimeMs()
                        >= config.get().retention().deleteDelayMs()
                || !space.hasRoom();
    }

    private void remove(LogSegment segment) throws IOException {
        long base = segment.baseOffset();
        Path deleted = folder.file(FileKind.LOG, base, FileSuffix.DELETED);
        segments.exclusively(() -> {
            if (folder.disk().exists(segment.path())) {
                folder.disk().rename(segment.path(), deleted);
            }
            segments.remove(segment);
            aborts.forget(base);
        });
        pendingDeletes.add(new Deleted(deleted, clock.uptimeMs()));
        // Each deletion is synced, or a power loss could bring back this segment and not the next, leaving a hole.
        folder.sync();
        SegmentFiles.deleteIndexes(folder, base);
        snapshots.deleteBetween(-1, segments.first().baseOffset());
        // Epochs are dropped last, because until their segments are gone a crash can move the start offset back.
        epochs.dropBelow(segments.first().baseOffset());
        if (health.corruption()
                .filter(corruption -> LogHealth.segmentOf(corruption) == base)
                .isPresent()) {
            health.forgetDamage();
        }
    }
}
