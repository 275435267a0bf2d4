package io.tideline.log.cleaner;

import io.tideline.log.config.BrokerClock;
import io.tideline.log.config.LogConfig;
import io.tideline.log.directory.FreeSpace;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.LogFolder;
import io.tideline.log.producer.ProducerStateManager;
import io.tideline.log.segment.LogOffsets;
import io.tideline.log.segment.LogSegment;
import io.tideline.log.segment.LogSegments;
import io.tideline.log.state.LeaderEpochCache;
import io.tideline.log.state.LogHealth;
import io.tideline.log.state.MaintenanceLock;
import io.tideline.log.state.SegmentAges;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The compaction of one log: decides when a pass is due and runs it. One cleaner thread at a time claims it. */
public final class LogCompactor {
    private static final Logger LOG = LoggerFactory.getLogger(LogCompactor.class);
    private static final long BACKOFF_MS = TimeUnit.MINUTES.toMillis(1);

    private final AtomicBoolean claimed = new AtomicBoolean();
    // The thread that has claimed the log owns the next five fields.
    private final CommitMarkerHorizon commitMarkers = new CommitMarkerHorizon();
    /** Once begun, compaction goes on to this offset whatever the dirty ratio, in as many passes as it takes. */
    private long goal;

    private long backoffUntilUptimeMs = Long.MIN_VALUE;
    private boolean tombstonesAreKnown;
    private Optional<CleanerSource.Tombstones> firstTombstones = Optional.empty();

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
    private final ProducerStateManager producers;
    private final SegmentReplacer replacer;

    public LogCompactor(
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
            ProducerStateManager producers,
            SegmentReplacer replacer) {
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
        this.producers = producers;
        this.replacer = replacer;
    }

    /** The share of the cleanable bytes that is not yet compacted. Empty if the log is corrupt or has no compaction. */
    OptionalDouble dirtyRatio() {
        if (!config.get().compact() || health.corruption().isPresent()) {
            return OptionalDouble.empty();
        }
        ages.observe();
        return OptionalDouble.of(dirtyRatio(cleanableEnd()));
    }

    /** Runs a pass if one is due and no other thread has claimed the log. Returns whether the pass made progress. */
    boolean clean(long memoryBytes, Throttle throttle) {
        if (!claimed.compareAndSet(false, true)) {
            return false;
        }
        try {
            return clock.uptimeMs() >= backoffUntilUptimeMs && tryToClean(memoryBytes, throttle);
        } finally {
            claimed.set(false);
        }
    }

    private boolean tryToClean(long memoryBytes, Throttle throttle) {
        var source = new CleanerSource(
                health, offsets, segments, epochs, maintenance.stableGenerationOf(segments), throttle);
        try {
            return cleanIfDue(source, memoryBytes);
        } catch (IOException | RuntimeException e) {
            if (source.isInvalidated()) {
                LOG.debug("{} changed under the cleaner, which will start again", health.partition(), e);
                return false;
            }
            if (e instanceof IOException fault) {
                health.failUnlessFull(fault);
            }
            if (!(e instanceof CorruptLogException)) {
                LOG.error("Could not compact {}. Nothing was lost, and it will be tried again", health.partition(), e);
            }
            backoffUntilUptimeMs = clock.uptimeMs() + BACKOFF_MS;
            return false;
        }
    }

    private boolean cleanIfDue(CleanerSource source, long memoryBytes) throws IOException {

        LogConfig.Compaction policy = config.get().compaction().orElse(null);
        long end = cleanableEnd();
        double ratio = dirtyRatio(end);
        if (policy == null) {
            return false;
        }
        if (ratio > 0 && (ratio >= policy.minDirtyRatio() || isOverdue(end, policy))) {
            goal = end;
        }
        source.limitTo(end);
        if (Math.min(goal, end) <= offsets.cleaned && !hasTombstonesDue(source, end, policy)) {
            return false;
        }
        tombstonesAreKnown = false;
        boolean progressed = new CompactionPass(
                        folder,
                        config,
                        space,
                        health,
                        maintenance,
                        offsets,
                        segments,
                        epochs,
                        producers,
                        replacer,
                        source,
                        DeleteHorizons.now(clock, policy),
                        commitMarkers)
                .run(memoryBytes);
        if (!progressed) {
            backoffUntilUptimeMs = clock.uptimeMs() + BACKOFF_MS;
        }
        return progressed;
    }

    private boolean isOverdue(long end, LogConfig.Compaction policy) {
        return segments.between(0, end).stream()
                .filter(segment -> segment.endOffset() > offsets.cleaned)
                .anyMatch(segment -> ages.oldestAgeMs(segment) >= policy.maxLagMs());
    }

    private boolean hasTombstonesDue(CleanerSource source, long end, LogConfig.Compaction policy) throws IOException {

        if (!tombstonesAreKnown) {
            firstTombstones = source.firstTombstonesBelow(offsets.cleaned);
            tombstonesAreKnown = end >= offsets.cleaned;
        }
        DeleteHorizons horizons = DeleteHorizons.now(clock, policy);
        return firstTombstones
                .filter(first -> horizons.hasPassed(first.dueMs()) || horizons.isTooFarAhead(first.dueMs()))
                .filter(first -> first.endOffset() <= Math.min(end, offsets.tombstoneHorizon))
                .isPresent();
    }

    /** The base offset of the first segment that is active, unflushed, past the LSO or too young to compact. */
    private long cleanableEnd() {
        long minLagMs =
                config.get().compaction().map(LogConfig.Compaction::minLagMs).orElse(0L);
        long firstUnsyncedBase = offsets.firstUnsyncedBase;
        for (LogSegment segment : segments.between(0, firstUnsyncedBase)) {
            boolean tooYoung =
                    minLagMs > 0 && segment.endOffset() > offsets.cleaned && ages.newestAgeMs(segment) < minLagMs;
            if (tooYoung || segment.endOffset() > offsets.lastStable()) {
                return segment.baseOffset();
            }
        }
        return firstUnsyncedBase;
    }

    private double dirtyRatio(long end) {
        long dirty = 0;
        long all = 0;
        for (LogSegment segment : segments.between(0, end)) {
            all += segment.sizeInBytes();
            dirty += segment.endOffset() > offsets.cleaned ? segment.sizeInBytes() : 0;
        }
        return all == 0 ? 0 : (double) dirty / all;
    }
}
