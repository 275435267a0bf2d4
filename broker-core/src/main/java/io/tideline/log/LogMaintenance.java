package io.tideline.log;

import io.tideline.log.segment.LogSegment;
import java.io.IOException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a log does in the background: flush the segments that have rolled, and delete those below its start. */
final class LogMaintenance {
    private static final Logger LOG = LoggerFactory.getLogger(LogMaintenance.class);

    private final LogState log;
    private final LogFlusher flusher;
    private final LogRetention retention;
    private final AtomicBoolean scheduled = new AtomicBoolean();

    LogMaintenance(LogState log, LogFlusher flusher, LogRetention retention) {
        this.log = log;
        this.flusher = flusher;
        this.retention = retention;
    }

    void schedule() {
        if (!scheduled.getAndSet(true)) {
            try {
                log.directory.context.background().execute(this::run);
            } catch (RejectedExecutionException e) {
                scheduled.set(false);
                LOG.debug("The upkeep of {} waits for the next checkpoint or for the shutdown", log.name, e);
            }
        }
    }

    /** Lets go of what an idle log does not need, and schedules what has fallen due. Never waits for an fsync. */
    void sweep() throws IOException {
        log.ages.observe();
        expireProducers();
        log.recent.coolDown();
        if (log.maintenance.tryLock()) {
            try {
                releaseIdleSegments();
            } finally {
                log.maintenance.unlock();
            }
        }
        if (log.offsets.settled < log.segments.active().baseOffset()
                || log.offsets.flushed < log.offsets.start
                || log.aborts.hasUnsavedBelow(log.offsets.settled)
                || log.ages.isSaveDue()
                || retention.hasFilesToDelete()) {
            schedule();
        }
    }

    /** Recovery stamps producers before any second clock is heard, so its stamps may be wrong in either direction. */
    private void expireProducers() {
        long expirationMs = log.config.producerExpirationMs();
        log.clock().reachedMs().ifPresent(reachedMs -> {
            log.producers.restampIfAhead(log.nowMs(), SegmentAges.MAX_AHEAD_MS);
            if (log.clock().uptimeMs() >= expirationMs) {
                log.producers.forgetQuietSince(reachedMs - expirationMs);
            }
        });
    }

    private void releaseIdleSegments() throws IOException {
        if (log.health.isOpen() && !log.health.isEndDamaged()) {
            for (LogSegment segment : log.segments.all()) {
                segment.releaseIfIdle();
            }
            log.segments.active().spillIndexes();
            log.aborts.releaseIdle();
        }
    }

    private void run() {
        scheduled.set(false);
        try {
            // Deleting comes first as well as last, for on a full disk the flush fails until it has.
            retention.deleteFiles();
            if (log.offsets.flushed < log.offsets.start) {
                flusher.flush();
            }
            flusher.flushSealed();
            retention.deleteFiles();
            log.ages.saveIfDue();
        } catch (IOException e) {
            if (log.health.isOpen()) {
                LOG.warn("The upkeep of {} will be tried again: {}", log.name, e.toString());
            }
        }
    }
}
