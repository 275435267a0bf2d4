package io.tideline.log;

import io.tideline.log.format.EndTxnMarker;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.producer.EndedTransaction;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.segment.LogSegment;
import io.tideline.model.ApiException;
import io.tideline.record.BatchValidator;
import io.tideline.record.BatchView;
import io.tideline.thread.LoopThreads;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Appends to a log and rolls its segments, on the owner's thread. Never syncs. On an event loop it leaves whatever needs a
 * file created or opened to the {@link WriteBacklog}.
 */
final class LogWriter {
    /** How long a segment stays open at least, unless {@code max.compaction.lag.ms} is shorter. */
    private static final long MIN_HOLD_MS = 600_000;

    private final LogState log;
    private final LogMaintenance upkeep;
    private final BatchView batch = new BatchView();

    LogWriter(LogState log, LogMaintenance upkeep) {
        this.log = log;
        this.upkeep = upkeep;
    }

    AppendInfo appendAsLeader(ByteBuffer bytes, int leaderEpoch) throws IOException {
        checkLeadable(leaderEpoch);
        batch.wrap(bytes, bytes.position());
        long baseOffset = log.offsets.end;
        long count = batch.lastOffsetDelta() + 1L;
        OptionalLong earlier = batch.hasProducer() ? log.producers.check(batch, baseOffset == 0) : OptionalLong.empty();
        if (earlier.isPresent()) {
            return new AppendInfo(earlier.getAsLong(), earlier.getAsLong() + count, true, OptionalLong.empty());
        }
        long nowMs = log.nowMs();
        OptionalLong appendTime = log.config.logAppendTime() ? OptionalLong.of(nowMs) : OptionalLong.empty();
        if (appendTime.isPresent()) {
            batch.setLogAppendTime(nowMs);
        }
        batch.stamp(baseOffset, leaderEpoch);
        append(bytes, nowMs);
        return new AppendInfo(baseOffset, baseOffset + count, false, appendTime);
    }

    Optional<ByteBuffer> appendMarker(TransactionEnd end, int leaderEpoch) throws IOException {
        checkLeadable(leaderEpoch);
        if (!log.producers.check(end)) {
            return Optional.empty();
        }
        long nowMs = log.nowMs();
        ByteBuffer marker = new EndTxnMarker(end.commit(), end.coordinatorEpoch())
                .toBatch(end.producerId(), end.producerEpoch(), nowMs);
        batch.wrap(marker, 0).stamp(log.offsets.end, leaderEpoch);
        if (log.config.logAppendTime()) {
            batch.setLogAppendTime(nowMs);
        }
        append(marker, nowMs);
        return Optional.of(marker);
    }

    void appendAsFollower(ByteBuffer batches) throws IOException {
        log.health.checkWritable();
        if (!batches.hasRemaining()) {
            return;
        }
        BatchValidator.checkIntegrity(batches);
        batch.wrap(batches, batches.position());
        long firstOffset = batch.baseOffset();
        boolean straddles =
                firstOffset >= 0 && firstOffset < log.offsets.end && batch.endOffset() > log.offsets.end && isEmpty();
        checkOrder(batches, straddles ? firstOffset : log.offsets.end);
        if (straddles) {
            rebase(firstOffset);
        }
        append(batches, log.nowMs());
    }

    void advanceStart(long offset) throws IOException {
        log.health.checkOpen();
        long start = Math.min(offset, log.offsets.end);
        if (start <= log.offsets.start || log.health.isEndDamaged()) {
            return;
        }
        log.offsets.highWatermark = Math.max(log.offsets.highWatermark, start);
        log.producers.onCommitted(log.offsets.highWatermark);
        log.offsets.start = start;

        if (start == log.offsets.end && log.segments.active().sizeInBytes() > 0) {
            // The empty segment's name keeps the end offset once all the records are gone.
            rollUnlessFull();
        }
        upkeep.schedule();
    }

    void rollIfOverdue() throws IOException {
        LogSegment active = log.segments.active();
        if (active.sizeInBytes() == 0 || !log.health.isOpen() || log.health.isEndDamaged()) {
            return;
        }
        log.ages.observe();
        LogConfig config = log.config;
        long maxLagMs = config.compaction().map(LogConfig.Compaction::maxLagMs).orElse(Long.MAX_VALUE);
        boolean timestampsFailedToRoll =
                log.ages.arrivalSpanMs(active) > config.roll().segmentMs();
        // A backfill's records are overdue as they arrive, and would each get a segment and a pass of the cleaner.
        boolean overdue =
                log.ages.oldestAgeMs(active) >= maxLagMs && log.ages.heldMs(active) >= Math.min(maxLagMs, MIN_HOLD_MS);
        // The cleaner takes only closed segments, and only those get a gap index.
        if (timestampsFailedToRoll || overdue || active.hasGaps()) {
            rollUnlessFull();
            upkeep.schedule();
        }
    }

    private void rollUnlessFull() throws IOException {
        try {
            roll(log.offsets.end);
        } catch (IOException e) {
            log.health.failUnlessFull(e);
            log.health.checkOpen();
        }
    }

    private void checkLeadable(int leaderEpoch) throws IOException {
        log.health.checkWritable();
        if (leaderEpoch < 0 || !log.epochs.allows(leaderEpoch)) {
            throw new IllegalStateException("%s cannot be led in epoch %d: it holds records of epoch %d"
                    .formatted(log.name, leaderEpoch, log.epochs.last().orElse(0)));
        }
    }

    private boolean isEmpty() {
        return log.segments.active().sizeInBytes() == 0 && log.offsets.start == log.offsets.end;
    }

    private void checkOrder(ByteBuffer batches, long fromOffset) {
        long end = fromOffset;
        int epoch = log.epochs.last().orElse(-1);
        for (int at = batches.position(); at < batches.limit(); at += batch.sizeInBytes()) {
            batch.wrap(batches, at);
            if (batch.baseOffset() < end || batch.endOffset() <= batch.baseOffset() || batch.leaderEpoch() < epoch) {
                throw new ApiException(
                        ErrorCode.CORRUPT_BATCH,
                        "%s got a batch at offset %d of epoch %d, which cannot follow offset %d of epoch %d."
                                .formatted(log.name, batch.baseOffset(), batch.leaderEpoch(), end - 1, epoch));
            }
            end = batch.endOffset();
            epoch = batch.leaderEpoch();
        }
    }

    /** Gives an empty log's segment a lower base, for no batch may begin below its file's name. */
    private void rebase(long baseOffset) throws IOException {
        log.backlog.drain();
        log.maintainOrFail(() -> log.segments.exclusively(() -> {
            log.snapshots.deleteAbove(-1);
            SegmentFiles.deleteFrom(log, 0);
            log.segments.add(LogSegment.create(log.folder, baseOffset, FileSuffix.LIVE));
            log.offsets.settled = baseOffset;
            log.folder.sync();
        }));
    }

    private void append(ByteBuffer batches, long nowMs) throws IOException {
        IOException lastError = log.backlog.lastError();
        if (lastError != null) {
            throw log.health.refusal(lastError);
        }
        LogConfig config = log.config;
        try {
            for (int from = batches.position(); from < batches.limit(); ) {
                LogSegment segment = log.segments.active();
                int to = log.aborts.isFull(segment) ? from : segment.endOfRun(batches, from, config.roll());
                if (to == from) {
                    // Named after the log's end and not the next batch, so that recovery can tell a gap from a hole.
                    roll(
                            segment.sizeInBytes() > 0
                                    ? log.offsets.end
                                    : batch.wrap(batches, from).baseOffset());
                    upkeep.schedule();
                    continue;
                }
                int position = segment.sizeInBytes();
                write(segment, batches, from, to, config.indexIntervalBytes());
                publish(batches, from, to, position, nowMs);
                from = to;
            }
        } catch (IOException e) {
            // The next append must not find what this one left, and a write fails only once before the disk counts as
            // full.
            LoopThreads.blockOnPurpose(() -> undo(e));
            throw log.health.refusal(e);
        }
        log.directory.space.noteWritten(batches.remaining());
    }

    private void write(LogSegment segment, ByteBuffer batches, int from, int to, int indexInterval) throws IOException {
        boolean onLoop = LoopThreads.isCurrent();
        if (onLoop && log.backlog.isEmpty() && segment.appendIfOpen(batches, from, to, indexInterval)) {
            return;
        }
        if (onLoop && log.backlog.hasRoomFor(to - from)) {
            segment.appendLater(batches, from, to, indexInterval, log.backlog);
            return;
        }
        // With the backlog full, waiting slows the writers down. A refusal would put followers out of the ISR.
        LoopThreads.blockOnPurpose(() -> {
            log.backlog.drain();
            segment.append(batches, from, to, indexInterval);
        });
    }

    private void publish(ByteBuffer batches, int from, int to, int position, long nowMs) {
        long end = log.offsets.end;
        long generation = log.directory.context.pageCache().onWritten(to - from);
        for (int at = from; at < to; at += batch.sizeInBytes()) {
            batch.wrap(batches, at);
            log.epochs.observe(batch);
            if (batch.hasProducer()) {
                EndedTransaction ended = log.producers.apply(batch, nowMs).orElse(null);
                if (ended != null && ended.aborted()) {
                    log.aborts.add(log.segments.active().baseOffset(), ended.toAbortEntry());
                }
            }
            log.recent.add(end, batch.endOffset(), position + at - from, batch.sizeInBytes(), generation);
            end = batch.endOffset();
        }
        log.offsets.end = end;
    }

    private void roll(long baseOffset) throws IOException {
        LogSegment next = LoopThreads.isCurrent() || !log.backlog.isEmpty()
                ? LogSegment.createLater(log.folder, baseOffset, log.backlog)
                : LogSegment.create(log.folder, baseOffset, FileSuffix.LIVE);
        log.segments.active().seal();
        log.snapshots.take(baseOffset, log.producers);
        log.recent.startSegment();
        log.segments.add(next);
    }

    /** A write that a full disk cut short is taken back, and the log goes on. Any other fault ends the directory. */
    private void undo(IOException cause) throws IOException {
        if (cause instanceof DiskFullException || !log.backlog.isEmpty()) {
            // It was the backlog that failed, and that is written again in the same place.
            log.health.checkOpen();
            return;
        }
        boolean outOfHandles = TooManyOpenFiles.caused(cause);
        if (!outOfHandles && !log.directory.space.isToBlameFor(cause)) {
            log.health.fail(cause);
            throw cause;
        }
        try {
            log.segments.active().trimFile();
        } catch (IOException e) {
            // A file that cannot even be opened was not written to.
            if (!outOfHandles || !TooManyOpenFiles.caused(e)) {
                cause.addSuppressed(e);
                log.health.fail(cause);
                throw cause;
            }
        }
    }
}
