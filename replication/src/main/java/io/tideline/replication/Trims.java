package io.tideline.replication;

import io.tideline.log.Log;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Reply;
import io.tideline.v1.ErrorCode;
import java.util.OptionalLong;

/** Moves a leader's log start on request, and answers once no election or crash could move it back. */
public final class Trims {
    private static final long TIMEOUT_MS = 30_000;

    private final Replica replica;
    private final Log log;
    private final Reads reads;
    private final OffsetWaiters untilTrimmed;

    Trims(Replica replica, Log log, Reads reads) {
        this.replica = replica;
        this.log = log;
        this.reads = reads;
        this.untilTrimmed = new OffsetWaiters(replica.loop(), 0);
    }

    /**
     * @param offset the new start, or the high watermark if absent
     * @param reply gets the start, which is higher than {@code offset} if it was so already
     * @throws Failure if the offset is not committed
     */
    public void trim(OptionalLong offset, Reply<Long> reply) {
        long target = offset.orElseGet(reads::settledHighWatermark);
        if (target < 0 || (target > log.highWatermark() && target > reads.settledHighWatermark())) {
            throw new Failure(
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
                onFailure(new Failure(
                        ErrorCode.TIMED_OUT,
                        "%s was trimmed on its leader, but after %d ms not yet on every replica that may be elected."
                                .formatted(replica, TIMEOUT_MS)));
            }

            @Override
            public void onFailure(Failure failure) {
                reply.fail(failure.withOutcomeUnknown());
            }
        });
        replica.start().advanceTo(target);
    }

    void onTrimmedEverywhere(long offset) {
        untilTrimmed.advanceTo(offset);
    }

    void close(Failure notLeader) {
        untilTrimmed.failAll(notLeader);
    }
}
