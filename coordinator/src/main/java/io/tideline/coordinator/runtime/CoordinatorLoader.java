package io.tideline.coordinator.runtime;

import io.tideline.log.format.EndTxnMarker;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.leader.LeaderListener;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.OptionalLong;

/**
 * The loader that replays a leader's log into a {@link CoordinatorStateMachine}, one chunk per task, until the whole log is read and
 * committed.
 */
final class CoordinatorLoader implements Reply<CopiedBatches> {
    private static final int CHUNK_BYTES = 256 * 1024;
    private static final long WAIT_MS = 1_000;

    private final LeaderListener.LeaderContext leaderContext;
    private final CoordinatorStateMachine machine;
    private final Loop loop;
    private final Runnable onDone;
    private long next;
    private long committedWhenAsked;

    /**
     * @param loop drops its tasks once the state machine has stopped
     */
    CoordinatorLoader(
            LeaderListener.LeaderContext leaderContext, CoordinatorStateMachine machine, Loop loop, Runnable onDone) {
        this.leaderContext = leaderContext;
        this.machine = machine;
        this.loop = loop;
        this.onDone = onDone;
    }

    static void apply(BatchView batch, CoordinatorStateMachine machine) {
        if (batch.isControl()) {
            EndTxnMarker.of(batch).ifPresent(marker -> machine.onTransactionEnd(batch.producerId(), marker.commit()));
            return;
        }
        OptionalLong transaction = batch.isTransactional() ? OptionalLong.of(batch.producerId()) : OptionalLong.empty();
        for (RecordCursor record = RecordCursor.over(batch); record.next(); ) {
            ByteBuffer key = Objects.requireNonNull(record.key(), "a record has no key");
            machine.apply(new ReplayedRecord(record.offset(), record.timestamp(), key, record.value(), transaction));
        }
    }

    void proceed() {
        next = Math.max(next, leaderContext.reader().startOffset());
        committedWhenAsked = leaderContext.reader().highWatermark();
        if (next < committedWhenAsked) {
            leaderContext.reader().copy(next, CHUNK_BYTES, IsolationLevel.READ_UNCOMMITTED, this);
        } else if (next < leaderContext.appender().endOffset()) {
            // An earlier leader may have acked these records, so nothing may be answered without them.
            leaderContext.reader().awaitCommitted(next, WAIT_MS, () -> loop.execute(this::proceed));
        } else {
            onDone.run();
        }
    }

    @Override
    public void ok(CopiedBatches batches) {
        // The bytes are copied, because the task that would release them may be dropped.
        ByteBuffer bytes = ByteBuffer.allocate(batches.bytes().readableBytes());
        batches.bytes().readBytes(bytes).release();
        loop.execute(() -> {
            BatchView batch = new BatchView();
            for (int at = 0; at < bytes.limit(); at += batch.sizeInBytes()) {
                apply(batch.wrap(bytes, at), machine);
            }
            // Compaction may have left nothing between here and the high watermark.
            next = bytes.limit() == 0 ? committedWhenAsked : batches.endOffset();
            proceed();
        });
    }

    /** Retries, since a lack of resources passes. Corruption or a failed disk ends the leader epoch and this timer. */
    @Override
    public void fail(ApiException failure) {
        CoordinatorRuntime.LOG.warn(
                "The coordinator of {} will try its log again: {}", leaderContext.replica(), failure.getMessage());
        loop.schedule(WAIT_MS, this::proceed);
    }
}
