package io.tideline.replication.leader;

import io.tideline.log.Log;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.LocalPartition;
import io.tideline.v1.ErrorCode;
import java.util.OptionalLong;
import java.util.function.LongConsumer;

/**
 * The leader's side of DeleteRecords (KIP-107). It advances the log start offset, and answers once no election or crash
 * could move that back.
 */
public final class DeleteRecordsTracker {
    private static final long TIMEOUT_MS = 30_000;

    private final LocalPartition replica;
    private final Log log;
    private final LeaderReader reader;
    private final LongConsumer advanceStart;
    private final OffsetWaiters untilTrimmed;

    DeleteRecordsTracker(LocalPartition replica, Log log, LeaderReader reader, LongConsumer advanceStart) {
        this.replica = replica;
        this.log = log;
        this.reader = reader;
        this.advanceStart = advanceStart;
        this.untilTrimmed = new OffsetWaiters(replica.loop(), 0);
    }

    /**
     * @param offset the new start, or the high watermark if absent
     * @param reply gets the start, which is higher than {@code offset} if it was so already
     * @throws ApiException if the offset is not committed
     */
    public void trim(OptionalLong offset, Reply<Long> reply) {
        long target = offset.orElseGet(reader::settledHighWatermark);
        if (target < 0 || (target > log.highWatermark() && target > reader.settledHighWatermark())) {
            throw new ApiException(
                    ErrorCode.OFFSET_OUT_OF_RANGE,
                    "%s cannot start at %d: its committed records end at %d. Nothing was dropped."
                            .formatted(replica, target, log.highWatermark()));
        }
        untilTrimmed.await(target, TIMEOUT_MS, new OffsetWaiters.Waiter() {
            @Override
            public void onReached() {
                reply.ok(log.startOffset());
            }

            @Override
            public void onTimeout() {
                onFailure(new ApiException(
                        ErrorCode.TIMED_OUT,
                        "%s was trimmed on its leader, but after %d ms not yet on every replica that may be elected."
                                .formatted(replica, TIMEOUT_MS)));
            }

            @Override
            public void onFailure(ApiException failure) {
                reply.fail(failure.withOutcomeUnknown());
            }
        });
        advanceStart.accept(target);
    }

    void onTrimmedEverywhere(long offset) {
        untilTrimmed.advanceTo(offset);
    }

    void close(ApiException notLeader) {
        untilTrimmed.failAll(notLeader);
    }
}
