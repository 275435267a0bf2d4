package io.tideline.log;

import io.tideline.log.format.CorruptLogException;
import io.tideline.log.segment.LogSegment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts a store's logs, beside their appends, reads and truncations. Each thread needs its own; two never work on one
 * log. Closing the store ends a pass within a batch.
 */
public final class LogCleaner {
    private static final Logger LOG = LoggerFactory.getLogger(LogCleaner.class);
    private static final long REST_MS = TimeUnit.MINUTES.toMillis(1);

    private record Candidate(LogState log, double dirtyRatio) {}

    private final LogManager store;
    private final long memoryBytes;
    private final Throttle throttle;

    /** @param memoryBytes the most heap to use for keys. It is taken only during a pass, and only as far as needed. */
    public LogCleaner(LogManager store, long memoryBytes, Throttle throttle) {
        this.store = store;
        this.memoryBytes = memoryBytes;
        this.throttle = throttle;
    }

    /**
     * Blocks for one pass over the log that needs it most. A log on which that fails is left alone for a while.
     *
     * @return false if there was nothing to do: rest before the next call
     */
    public boolean cleanNext() {
        List<Candidate> candidates = new ArrayList<>();
        for (Log log : store.logs()) {
            if (log.config().compact() && log.corruption().isEmpty()) {
                log.state.ages.observe();
                candidates.add(new Candidate(log.state, dirtyRatio(log.state, cleanableEnd(log.state))));
            }
        }
        candidates.sort(Comparator.comparingDouble(Candidate::dirtyRatio).reversed());
        for (Candidate candidate : candidates) {
            CleanerState notes = candidate.log.cleanerNotes;
            if (notes.claimed.compareAndSet(false, true)) {
                try {
                    if (candidate.log.clock().uptimeMs() >= notes.restUntilUptimeMs && tryToClean(candidate.log)) {
                        return true;
                    }
                } finally {
                    notes.claimed.set(false);
                }
            }
        }
        return false;
    }

    private boolean tryToClean(LogState log) {
        var source = new CleanerSource(log, throttle);
        try {
            return cleanIfDue(log, source);
        } catch (IOException | RuntimeException e) {
            if (source.isOvertaken()) {
                LOG.debug("{} changed under the cleaner, which will start again", log.name, e);
                return false;
            }
            if (e instanceof IOException fault) {
                log.health.failUnlessFull(fault);
            }
            if (!(e instanceof CorruptLogException)) {
                LOG.error("Could not compact {}. Nothing was lost, and it will be tried again", log.name, e);
            }
            log.cleanerNotes.restUntilUptimeMs = log.clock().uptimeMs() + REST_MS;
            return false;
        }
    }

    private boolean cleanIfDue(LogState log, CleanerSource source) throws IOException {
        CleanerState notes = log.cleanerNotes;
        LogConfig.Compaction policy = log.config.compaction().orElse(null);
        long end = cleanableEnd(log);
        double ratio = dirtyRatio(log, end);
        if (policy == null) {
            return false;
        }
        if (ratio > 0 && (ratio >= policy.minDirtyRatio() || isOverdue(log, end, policy))) {
            notes.goal = end;
        }
        source.limitTo(end);
        if (Math.min(notes.goal, end) <= log.offsets.cleaned && !hasTombstonesDue(log, source, end, policy)) {
            return false;
        }
        notes.tombstonesAreKnown = false;
        boolean progressed = new CompactionPass(log, source, policy).run(memoryBytes);
        if (!progressed) {
            notes.restUntilUptimeMs = log.clock().uptimeMs() + REST_MS;
        }
        return progressed;
    }

    private static boolean isOverdue(LogState log, long end, LogConfig.Compaction policy) {
        return log.segments.between(0, end).stream()
                .filter(segment -> segment.endOffset() > log.offsets.cleaned)
                .anyMatch(segment -> log.ages.oldestAgeMs(segment) >= policy.maxLagMs());
    }

    private static boolean hasTombstonesDue(LogState log, CleanerSource source, long end, LogConfig.Compaction policy)
            throws IOException {
        CleanerState notes = log.cleanerNotes;
        if (!notes.tombstonesAreKnown) {
            notes.firstTombstones = source.firstTombstonesBelow(log.offsets.cleaned);
            notes.tombstonesAreKnown = end >= log.offsets.cleaned;
        }
        DeleteHorizons horizons = DeleteHorizons.now(log, policy);
        return notes.firstTombstones
                .filter(first -> horizons.hasPassed(first.dueMs()) || horizons.isTooFarAhead(first.dueMs()))
                .filter(first -> first.endOffset() <= Math.min(end, log.offsets.tombstoneHorizon))
                .isPresent();
    }

    /** The base of the first segment that is still open, unflushed, unstable or too young. */
    private static long cleanableEnd(LogState log) {
        long minLagMs =
                log.config.compaction().map(LogConfig.Compaction::minLagMs).orElse(0L);
        long settled = log.offsets.settled;
        for (LogSegment segment : log.segments.between(0, settled)) {
            boolean tooYoung = minLagMs > 0
                    && segment.endOffset() > log.offsets.cleaned
                    && log.ages.newestAgeMs(segment) < minLagMs;
            if (tooYoung || segment.endOffset() > log.lastStableOffset()) {
                return segment.baseOffset();
            }
        }
        return settled;
    }

    private static double dirtyRatio(LogState log, long end) {
        long dirty = 0;
        long all = 0;
        for (LogSegment segment : log.segments.between(0, end)) {
            all += segment.sizeInBytes();
            dirty += segment.endOffset() > log.offsets.cleaned ? segment.sizeInBytes() : 0;
        }
        return all == 0 ? 0 : (double) dirty / all;
    }
}
