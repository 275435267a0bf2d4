package io.tideline.replication;

import io.tideline.log.EpochOffset;
import io.tideline.log.Log;
import io.tideline.log.TimestampedOffset;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** What consumers may see of a leader's log: the part below the high watermark, or below the last stable offset. */
public final class LeaderReader {
    private static final long LEADERSHIP_CHECK_MS = 1_000;

    private final Replica replica;
    private final Log log;
    private final ReplicaLogReader reader;
    private final IsrTracker isr;
    private final LeadershipCheck leadershipCheck;
    private final long epochStartOffset;
    private final OffsetWaiters untilCommitted;
    private final OffsetWaiters untilStable;
    private final ZeroCopyReader slices;
    private final int epoch;

    LeaderReader(Replica replica, Log log, ReplicaLogReader reader, IsrTracker isr, LeadershipCheck leadershipCheck) {
        this.replica = replica;
        this.log = log;
        this.reader = reader;
        this.isr = isr;
        this.leadershipCheck = leadershipCheck;
        this.epochStartOffset = isr.epochStartOffset();
        this.untilCommitted = new OffsetWaiters(replica.loop(), log.highWatermark());
        this.untilStable = new OffsetWaiters(replica.loop(), log.lastStableOffset());
        this.slices = new ZeroCopyReader(log, reader);
        this.epoch = replica.state().leaderEpoch();
    }

    /** Any thread. */
    public ZeroCopyReader slices() {
        return slices;
    }

    /** Any thread. The leader epoch that wrote this offset, or will. */
    public OptionalInt epochAt(long offset) {
        return offset >= epochStartOffset ? OptionalInt.of(epoch) : log.epochAt(offset);
    }

    /** Any thread. Whether an unclean election has come since this offset was written, so that later ones may be lost. */
    public boolean predatesUncleanElection(long offset) {
        return replica.state().uncleanEpoch().orElse(-1) > epochAt(offset).orElse(-1);
    }

    /** Any thread. The largest epoch up to this one, and where it ends. Empty if this one has not begun. */
    public Optional<EpochOffset> endOfEpoch(int asked) {
        if (asked < 0 || asked > epoch) {
            return Optional.empty();
        }
        return Optional.of(
                asked == epoch
                        ? new EpochOffset(epoch, log.endOffset())
                        : log.endOfEpoch(asked).orElseGet(() -> new EpochOffset(asked, log.startOffset())));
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
        return isr.areFollowersAbsent();
    }

    /** As {@link #settledHighWatermark}, for either isolation. */
    public long settledEnd(IsolationLevel isolation) {
        return Math.min(settledHighWatermark(), visibleEnd(isolation));
    }

    /**
     * The high watermark, once it is certain to be no lower than any that an earlier leader announced.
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
     * Any thread. An offset above the high watermark is in range: the consumer may have had it from an earlier leader.
     *
     * @throws ApiException with {@code OFFSET_OUT_OF_RANGE}, which must go through {@link #refuse} before a consumer hears it
     */
    public void checkInRange(long offset) {
        if (offset < log.startOffset() || offset > log.endOffset()) {
            throw new ApiException(
                    ErrorCode.OFFSET_OUT_OF_RANGE,
                    "%s has no offset %d. It starts at %d and ends at %d."
                            .formatted(replica, offset, log.startOffset(), log.highWatermark()));
        }
    }

    /**
     * Any thread. Checks that this log still has what a consumer read below {@code offset}, as in KIP-320.
     *
     * @param lastEpoch that of the last batch which it read
     * @throws ApiException as {@link #checkInRange} does, with the offset from which the records were lost
     */
    public void checkContinues(long offset, int lastEpoch) {
        long end = endOfEpoch(lastEpoch).map(EpochOffset::endOffset).orElse(offset);
        if (end < offset && offset > log.startOffset()) {
            throw new ApiException(io.tideline.v1.Error.newBuilder()
                    .setCode(ErrorCode.OFFSET_OUT_OF_RANGE)
                    .setMessage(
                            "%s has lost the records at offsets %d to %d since they were read. Seek to %d for those that replace them."
                                    .formatted(replica, end, offset - 1, Math.max(end, log.startOffset())))
                    .setDivergedAt(Math.max(end, log.startOffset()))
                    .build());
        }
    }

    /**
     * Any thread. Passes on why a read at {@code offset} failed, now or on the replica's loop. A consumer resets its
     * position on {@code OFFSET_OUT_OF_RANGE}, and a newer leader may have an offset that is beyond this log's end. So
     * that refusal waits for the followers to confirm this leader, and becomes {@code NOT_LEADER} if they do not.
     */
    public void refuse(long offset, ApiException refusal, Consumer<ApiException> answer) {
        if (refusal.code() != ErrorCode.OFFSET_OUT_OF_RANGE || offset < log.startOffset()) {
            answer.accept(refusal);
            return;
        }
        replica.loop().execute(() -> {
            if (reader.isClosed() || !isr.isFollowedByAllInSync()) {
                answer.accept(new ApiException(
                        ErrorCode.NOT_LEADER,
                        "%s ends before offset %d here, but its followers may have moved to a newer leader."
                                .formatted(replica, offset)));
            } else {
                leadershipCheck.call(refusal, LEADERSHIP_CHECK_MS, Reply.of(answer, answer));
            }
        });
    }

    /**
     * Runs {@code wake} once: when the record at {@code offset} is visible, the time is up or this leader's epoch ends.
     * It may run before this returns.
     */
    public Loop.Timer awaitRecord(long offset, IsolationLevel isolation, long timeoutMs, Runnable wake) {
        OffsetWaiters waiters = isolation == IsolationLevel.READ_COMMITTED ? untilStable : untilCommitted;
        return waiters.await(offset + 1, timeoutMs, new OffsetWaiters.Waiter() {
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
        long end = visibleEnd(isolation);
        if (offset >= end) {
            reply.ok(CopiedBatches.none(offset));
        } else {
            reader.copy(offset, end, maxBytes, isolation, reply);
        }
    }

    /** Finds the first visible record that is at least this late. Answers on the loop. */
    public void offsetForTime(long timestampMs, IsolationLevel isolation, Reply<Optional<TimestampedOffset>> reply) {
        long committedEnd = log.highWatermark();
        long end = visibleEnd(isolation);
        reader.lookUp(
                () -> log.offsetForTime(timestampMs, end),
                Reply.of(
                        found -> {
                            // "None" is true only if nothing above the watermark was committed by an earlier leader.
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
        untilStable.advanceTo(log.lastStableOffset());
        slices.onProgress();
    }

    void close(ApiException notLeader) {
        untilCommitted.failAll(notLeader);
        untilStable.failAll(notLeader);
        slices.wakeAll();
    }
}
