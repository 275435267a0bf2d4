package io.tideline.server.mirror.copy;

import io.tideline.log.config.BrokerClock;
import io.tideline.log.config.LogConfig;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.leader.LeaderListener;
import io.tideline.replication.leader.LeaderReader;
import io.tideline.replication.leader.MirrorAppender;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.TopicMirror;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.v1.MirrorPartitionStatus;
import io.tideline.v1.MirrorPartitionStatus.State;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The copier of one mirrored partition, for one leader epoch. It tells a {@link MirrorFetcher} where to fetch, and decides
 * what becomes of each answer. Any thread may call it, and it changes the log on the replica's loop.
 */
final class PartitionCopier implements LeaderListener {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionCopier.class);
    private static final long RETRY_MS = 200;
    /** The pause after a fault that needs an operator, during which each attempt would fetch the same batches again. */
    private static final long SLOW_RETRY_MS = 2_000;
    /** The longest that one partition's followers hold up the other partitions of a fetch. */
    private static final long COMMIT_WAIT_MS = 1_000;

    private static final long MIN_STORE_INTERVAL_MS = 10_000;

    private final LocalPartition replica;
    private final LeaderReader reader;
    private final MirrorAppender log;
    private final BrokerClock clock;
    private final Consumer<PartitionCopier> onClose;
    private final CopyLag lag;

    private volatile @Nullable SourceReading source;
    private volatile String problem = "";
    private volatile long retryAtUptimeMs;
    /** The source's log start when a fetch was last out of range. It may be beyond the copy's end. */
    private volatile long skipTo;
    /** Nothing more is fetched until this offset is committed, so that followers trail by two fetches at most. */
    private volatile long mustCommit;
    // These two belong to the replica's loop.
    private boolean closed;
    private boolean reportedLateWrites;

    PartitionCopier(LeaderContext leader, MirrorAppender log, BrokerClock clock, Consumer<PartitionCopier> onClose) {
        this.replica = leader.replica();
        this.reader = leader.reader();
        this.log = log;
        this.clock = clock;
        this.onClose = onClose;
        this.lag = new CopyLag(log.state().completeAtMs());
    }

    PartitionName name() {
        return replica.name();
    }

    TopicMirror link() {
        return log.link();
    }

    boolean isCopying() {
        return log.isCopying();
    }

    @Override
    public void onAppended(BatchView batch) {}

    @Override
    public void onResignation(ApiException notLeader) {
        closed = true;
        onClose.accept(this);
    }

    /** Finds the partition at the source. If it is not there, that is noted as this partition's problem. */
    Optional<SourceMetadata.Partition> locate(SourceMetadata metadata) {
        SourceMetadata.Topic topic = metadata.topics().get(name().topic());
        Optional<SourceMetadata.Partition> found = metadata.partition(name());
        if (topic != null && !topic.id().equals(link().sourceTopicId())) {
            report("The topic was deleted and made again at the source. The copy is kept, and nothing more is copied.");
            return Optional.empty();
        }
        if (found.isEmpty()) {
            report(
                    "The source no longer has the partition, or the mirror's login may not describe it. The copy is kept.");
        } else if (found.get().leader() == SourceMetadata.NO_LEADER) {
            problem = "The partition has no leader at the source.";
        }
        return found;
    }

    /** Returns where to fetch from a source's leader in this epoch, unless there is a reason to wait. */
    Optional<SourcePosition> position(int sourceEpoch) {
        if (!log.isCopying() || clock.uptimeMs() < retryAtUptimeMs) {
            return Optional.empty();
        }
        SourcePosition position = positionAtEnd(sourceEpoch);
        if (!log.isAbove(sourceEpoch)) {
            retryIn(RETRY_MS);
            whileCopying(() -> log.raiseEpochAbove(sourceEpoch), () -> {});
        } else if (!log.hasRoom()) {
            report("The disk of the partition's leader is nearly full. Copying goes on once there is room.");
        } else if (!replica.state().hasEnoughInSync()) {
            problem = "The partition has too few replicas in sync here.";
        } else if (sourceEpoch >= 0 && log.lastEpoch().orElse(-1) > sourceEpoch) {
            problem = "The copy has records of a later leader epoch than the source's, so it waits for the source.";
        } else if (reader.highWatermark() >= mustCommit) {
            return Optional.of(position);
        }
        return Optional.empty();
    }

    /**
     * Handles the source's answer to a fetch.
     *
     * @param handled runs once the answer's buffer is no longer needed
     * @param settled runs once what was appended is committed, or has been waited for long enough
     */
    void onFetched(
            SourcePosition asked, long askedAtMs, SourceFetch.Result result, Runnable handled, Runnable settled) {
        replica.loop().execute(() -> {
            long before = log.endOffset();
            try {
                if (!closed && log.isCopying() && asked.equals(positionAtEnd(asked.currentLeaderEpoch()))) {
                    handle(asked, askedAtMs, result);
                }
            } finally {
                handled.run();
                if (closed || log.endOffset() == before) {
                    settled.run();
                } else {
                    mustCommit = before;
                    reader.awaitCommitted(log.endOffset() - 1, COMMIT_WAIT_MS, settled);
                }
            }
        });
    }

    /** Decides, by the source's bounds, why it found an offset out of range. */
    void onOutOfRange(SourcePosition asked, SourceOffsets bounds, Runnable done) {
        whileCopying(
                () -> {
                    skipTo = bounds.logStart();
                    if (skipTo > asked.offset()) {
                        retryIn(0);
                    } else if (bounds.highWatermark() < asked.offset() && asked.offset() == log.endOffset()) {
                        stopForTruncation(bounds.highWatermark());
                    }
                },
                done);
    }

    void onUnreachable(ApiException failure) {
        problem = failure.getMessage();
    }

    /** Takes the source's bounds for a partition that is not being copied. */
    void onWatched(SourceReading reading) {
        source = reading;
        problem = "";
        replica.loop().execute(() -> {
            String missed = missedRecords(reading);
            if (!missed.isEmpty() && !reportedLateWrites) {
                reportedLateWrites = true;
                LOG.error("{}: {}", replica, missed);
            }
        });
    }

    /** @param sourceTrouble what keeps the whole mirror from its source, or the empty string */
    MirrorPartitionStatus status(String sourceTrouble) {
        CopyState state = log.state();
        SourceReading reading = source;
        long copied = state.end().map(CopyState.End::offset).orElseGet(reader::highWatermark);
        var status = MirrorPartitionStatus.newBuilder()
                .setTopic(name().topic())
                .setPartition(name().partition())
                .setCopiedOffset(copied);
        if (reading != null) {
            status.setSourceOffset(reading.offsets().highWatermark());
        }
        if (state.end().isPresent()) {
            // A promoted partition does not need its source, whose absence is therefore no problem.
            return status.setState(State.STATE_PROMOTED)
                    .setProblem(reading == null ? "" : missedRecords(reading))
                    .build();
        }
        String trouble = state.stopReason().orElse(sourceTrouble.isEmpty() ? problem : sourceTrouble);
        long completeAtMs = lag.completeAtMs(copied);
        if (reading != null && trouble.isEmpty() && copied >= reading.offsets().highWatermark()) {
            return status.setState(State.STATE_COPYING).setLagMs(0).build();
        }
        if (completeAtMs > 0) {
            status.setLagMs(Math.max(0, clock.millis() - completeAtMs));
        }
        if (trouble.isEmpty() && state.skippedOffsets() > 0) {
            trouble =
                    "The source has deleted %d offsets before they were copied. Raise its retention, or the mirror's throttle."
                            .formatted(state.skippedOffsets());
        }
        State copying = reading == null ? State.STATE_UNKNOWN : State.STATE_COPYING;
        return status.setState(state.stopReason().isPresent() ? State.STATE_STOPPED : copying)
                .setProblem(trouble)
                .build();
    }

    private SourcePosition positionAtEnd(int sourceEpoch) {
        // The end is read first, because an offset that is beyond its epoch would pass for a divergence.
        long end = log.endOffset();
        long from = Math.max(end, skipTo);
        int lastEpoch = from > end ? SourcePosition.NO_EPOCH : log.lastEpoch().orElse(SourcePosition.NO_EPOCH);
        return new SourcePosition(name(), link().sourceTopicId(), sourceEpoch, from, lastEpoch);
    }

    private void handle(SourcePosition asked, long askedAtMs, SourceFetch.Result result) {
        if (result instanceof SourceFetch.Batches fetched) {
            try {
                onBatches(asked.offset(), fetched.bytes(), new SourceReading(fetched.offsets(), askedAtMs));
            } catch (ApiException refused) {
                report("What was fetched from offset %d on was not stored: %s"
                        .formatted(asked.offset(), refused.getMessage()));
                retryIn(SLOW_RETRY_MS);
            }
        } else if (result instanceof SourceFetch.Diverged diverged) {
            stopForTruncation(Math.min(diverged.end().endOffset(), asked.offset()));
        } else if (result instanceof SourceFetch.Refused refused) {
            boolean passes = refused.cause() != SourceFetch.Cause.NOT_AUTHORIZED
                    && refused.cause() != SourceFetch.Cause.OLD_FORMAT;
            if (!passes) {
                report(refused.message());
            } else {
                problem = refused.message();
            }
            retryIn(passes ? RETRY_MS : SLOW_RETRY_MS);
        }
    }

    private void onBatches(long from, ByteBuffer batches, SourceReading reading) {
        source = reading;
        problem = "";
        lag.onSourceEnd(reading.offsets().highWatermark(), reading.askedAtMs());
        if (log.isEmpty()) {
            lag.onEmpty(reading.askedAtMs());
        }
        if (from > log.endOffset() && !canSkipTo(from, batches, reading)) {
            return;
        }
        Optional<LogConfig.Compaction> compaction = replica.config().compaction();
        if (compaction.isPresent()
                && !keepsUpWithCleaner(batches, compaction.get().tombstoneRetentionMs())) {
            retryIn(RETRY_MS);
            return;
        }
        if (batches.hasRemaining()) {
            log.append(batches);
        }
        if (!closed) {
            log.followStart(reading.offsets().logStart());
        }
    }

    /** Returns true if the source's log starts within the copy's next batch. If it starts later, the copy restarts there. */
    private boolean canSkipTo(long sourceStart, ByteBuffer batches, SourceReading reading) {
        if (reading.offsets().logStart() < sourceStart) {
            // An unclean election has brought back records that the source had deleted.
            skipTo = reading.offsets().logStart();
            return false;
        }
        if (!batches.hasRemaining() && reading.offsets().highWatermark() > sourceStart) {
            return false;
        }
        long restart = batches.hasRemaining()
                ? Math.min(sourceStart, BatchView.of(batches).baseOffset())
                : sourceStart;
        if (restart <= log.endOffset()) {
            return true;
        }
        long skipped = log.endOffset() == 0 ? 0 : restart - log.endOffset();
        if (skipped > 0) {
            LOG.warn(
                    "{}: the source deleted offsets {} to {} before they were copied. The copy starts again where the source does",
                    replica,
                    log.endOffset(),
                    sourceStart - 1);
        }
        log.alter(log.state().restartedAt(restart, skipped));
        retryIn(RETRY_MS);
        return false;
    }

    /**
     * Returns whether the batches of a compacted topic may be appended. The source keeps a tombstone or a marker for
     * {@code retentionMs} after it has removed the records that this is for. A copy that is further behind may hold those
     * records, and nothing tells whether a gap is where their tombstone or marker was.
     */
    private boolean keepsUpWithCleaner(ByteBuffer batches, long retentionMs) {
        long completeAtMs = lag.completeAtMs(reader.highWatermark());
        if (!log.isEmpty() && clock.millis() - completeAtMs > retentionMs && hasGap(batches)) {
            stop(
                    ("The source has compacted records after offset %d, while the copy may have been more than delete.retention.ms (%d)"
                                    + " behind. A tombstone or a transaction's marker may be gone, and a deleted key would live on.")
                            .formatted(log.endOffset() - 1, retentionMs));
            return false;
        }
        if (completeAtMs - log.state().completeAtMs() > Math.max(MIN_STORE_INTERVAL_MS, retentionMs / 4)
                || (completeAtMs > 0 && log.state().completeAtMs() == 0)) {
            log.alter(log.state().completeAt(completeAtMs));
            // The next leader must know when the first records were copied.
            return !log.isEmpty();
        }
        return true;
    }

    private boolean hasGap(ByteBuffer batches) {
        var batch = new BatchView();
        long expected = log.endOffset();
        for (int at = batches.position(); at < batches.limit(); at += batch.sizeInBytes()) {
            expected += batch.wrap(batches, at).recordCount();
            if (batch.endOffset() != expected) {
                return true;
            }
        }
        return false;
    }

    private void stopForTruncation(long commonEnd) {
        stop(
                "The source has lost records that were copied, as after an unclean election. The copy ends at offset %d, and the two agree at most up to %d."
                        .formatted(log.endOffset(), commonEnd));
    }

    private void stop(String cause) {
        String reason =
                cause + " Delete the topic here to copy it again, or promote it with --force to keep it as it is.";
        report(reason);
        log.alter(log.state().stopped(reason));
        retryIn(RETRY_MS);
    }

    private String missedRecords(SourceReading reading) {
        long sourceEnd = reading.offsets().highWatermark();
        return log.state()
                .end()
                .filter(end -> sourceEnd > end.offset())
                .map(end ->
                        "The source has offsets %d to %d, which are not here, because the copy was promoted before them. Stop what writes there."
                                .formatted(end.offset(), sourceEnd - 1))
                .orElse("");
    }

    private void whileCopying(Runnable action, Runnable done) {
        replica.loop().execute(() -> {
            try {
                if (!closed && log.isCopying()) {
                    action.run();
                }
            } finally {
                done.run();
            }
        });
    }

    private void report(String next) {
        if (!next.equals(problem) && !link().promoted()) {
            LOG.warn("{} of mirror '{}': {}", replica, link().name(), next);
        }
        problem = next;
    }

    private void retryIn(long delayMs) {
        retryAtUptimeMs = clock.uptimeMs() + delayMs;
    }
}
