package io.tideline.replication.leader;

import io.tideline.log.Log;
import io.tideline.log.read.TimestampedOffset;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.read.ReplicaLogReader;
import io.tideline.replication.read.ReplicaReadView;
import io.tideline.v1.ErrorCode;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * The reader of a leader's committed records, for offset lookups and coordinators. Fetches use its {@link #view}. Call
 * it on the replica's loop, unless a method says that any thread may.
 */
public final class LeaderReader {

    private final LocalPartition replica;
    private final Log log;
    private final ReplicaLogReader reader;
    private final IsrTracker isr;

    private final long epochStartOffset;
    private final OffsetWaiters untilCommitted;

    private final LeaderReadView view;
    private final int epoch;

    LeaderReader(
            LocalPartition replica, Log log, ReplicaLogReader reader, IsrTracker isr, LeadershipCheck leadershipCheck) {
        this.replica = replica;
        this.log = log;
        this.reader = reader;
        this.isr = isr;

        this.epochStartOffset = isr.epochStartOffset();
        this.untilCommitted = new OffsetWaiters(replica.loop(), log.highWatermark());

        this.view = new LeaderReadView(replica, log, reader, isr, leadershipCheck);
        this.epoch = replica.state().leaderEpoch();
    }

    /** Any thread. */
    public ReplicaReadView view() {
        return view;
    }

    /** Any thread. The leader epoch that wrote this offset, or will. */
    public OptionalInt epochAt(long offset) {
        return offset >= log.endOffset() ? OptionalInt.of(epoch) : log.epochAt(offset);
    }

    /** Any thread. Whether an unclean election has come since this offset was written, so that later ones may be lost. */
    public boolean predatesUncleanElection(long offset) {
        return replica.state().uncleanEpoch().orElse(-1) > epochAt(offset).orElse(-1);
    }

    /** Any thread. */
    public long startOffset() {
        return log.startOffset();
    }

    /** Any thread. */
    public long highWatermark() {
        return log.highWatermark();
    }

    /** Any thread. */
    public long lastStableOffset() {
        return log.lastStableOffset();
    }

    /** Any thread. */
    public long visibleEnd(IsolationLevel isolation) {
        return isolation.endIn(log);
    }

    /** Whether another broker may have been leading for seconds, so that this log may be far from the latest. */
    public boolean mayBeStale() {
        assert replica.loop().inLoop();
        return isr.areFollowersAbsent();
    }

    /** As {@link #settledHighWatermark}, for either isolation. */
    public long settledEnd(IsolationLevel isolation) {
        return Math.min(settledHighWatermark(), visibleEnd(isolation));
    }

    /**
     * The high watermark, once it is certain to be no lower than any that an earlier leader announced (KIP-207).
     *
     * @throws ApiException with {@code OFFSET_NOT_AVAILABLE} until then
     */
    public long settledHighWatermark() {
        if (log.highWatermark() < epochStartOffset) {
            throw notSettled();
        }
        return log.highWatermark();
    }

    /**
     * Runs {@code wake} once: when the record at {@code offset} is committed, the time is up or this leader's epoch ends.
     * It may run before this returns.
     */
    public Loop.Timer awaitCommitted(long offset, long timeoutMs, Runnable wake) {
        return untilCommitted.await(offset + 1, timeoutMs, new OffsetWaiters.Waiter() {
            @Override
            public void onReached() {
                wake.run();
            }

            @Override
            public void onTimeout() {
                wake.run();
            }

            @Override
            public void onFailure(ApiException failure) {
                wake.run();
            }
        });
    }

    /** Copies visible batches from {@code offset} on, the first one whatever its size. Answers on the loop. */
    public void copy(long offset, int maxBytes, IsolationLevel isolation, Reply<CopiedBatches> reply) {
        assert replica.loop().inLoop();
        long end = visibleEnd(isolation);
        if (offset >= end) {
            reply.ok(CopiedBatches.none(offset));
        } else {
            reader.copy(offset, end, maxBytes, isolation, reply);
        }
    }

    /** The log append time of the batch that begins at this offset, if it is there and has one. Answers on the loop. */
    public void logAppendTimeAt(long offset, Reply<OptionalLong> reply) {
        assert replica.loop().inLoop();
        reader.copy(offset, log.endOffset(), 1, IsolationLevel.READ_UNCOMMITTED, reply.from(copied -> {
            try {
                BatchView batch = BatchView.of(copied.bytes().nioBuffer());
                return copied.bytes().isReadable() && batch.baseOffset() == offset && batch.hasLogAppendTime()
                        ? OptionalLong.of(batch.maxTimestamp())
                        : OptionalLong.empty();
            } finally {
                copied.bytes().release();
            }
        }));
    }

    /** Finds the first visible record that is at least this late. Answers on the loop. */
    public void offsetForTime(long timestampMs, IsolationLevel isolation, Reply<Optional<TimestampedOffset>> reply) {
        assert replica.loop().inLoop();
        long committedEnd = log.highWatermark();
        long end = visibleEnd(isolation);
        reader.lookUp(
                () -> log.offsetForTime(timestampMs, end),
                Reply.of(
                        found -> {
                            // "None" is true only if nothing above the high watermark was committed by an earlier
                            // leader.
                            if (found.isEmpty() && committedEnd < epochStartOffset) {
                                reply.fail(notSettled());
                            } else {
                                reply.ok(found);
                            }
                        },
                        reply::fail));
    }

    /** Finds the first of the visible records with the latest timestamp. Answers on the loop. */
    public void offsetOfLatestTime(IsolationLevel isolation, Reply<Optional<TimestampedOffset>> reply) {
        assert replica.loop().inLoop();
        long end = settledEnd(isolation);
        reader.lookUp(() -> log.offsetOfMaxTimestamp(end), reply);
    }

    private ApiException notSettled() {
        return new ApiException(
                ErrorCode.OFFSET_NOT_AVAILABLE,
                "%s has a new leader, which learns its end offset once %d replicas are in sync and have reported."
                        .formatted(replica, replica.state().minInSync()));
    }

    void onProgress() {
        untilCommitted.advanceTo(log.highWatermark());

        view.onProgress();
    }

    void close(ApiException notLeader) {
        untilCommitted.failAll(notLeader);

        view.wakeAll();
    }
}
