package io.tideline.coordinator.shard;

import io.tideline.log.format.Marker;
import io.tideline.model.Failure;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.replication.Batches;
import io.tideline.replication.Isolation;
import io.tideline.replication.Tenant;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.loop.Reply;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.OptionalLong;

/**
 * The loader that replays a leader's log into a {@link Machine}, one chunk per task, until the whole log is read and
 * committed.
 */
final class Replay implements Reply<Batches> {
    private static final int CHUNK_BYTES = 256 * 1024;
    private static final long WAIT_MS = 1_000;

    private final Tenant.Lease lease;
    private final Machine machine;
    private final Loop loop;
    private final Runnable onDone;
    private long next;
    private long committedWhenAsked;

    /**
     * @param loop drops its tasks once the state machine has stopped
     */
    Replay(Tenant.Lease lease, Machine machine, Loop loop, Runnable onDone) {
        this.lease = lease;
        this.machine = machine;
        this.loop = loop;
        this.onDone = onDone;
    }

    static void apply(BatchView batch, Machine machine) {
        if (batch.isControl()) {
            Marker.of(batch).ifPresent(marker -> machine.onTransactionEnd(batch.producerId(), marker.commit()));
            return;
        }
        OptionalLong transaction = batch.isTransactional() ? OptionalLong.of(batch.producerId()) : OptionalLong.empty();
        for (RecordCursor record = RecordCursor.over(batch); record.next(); ) {
            ByteBuffer key = Objects.requireNonNull(record.key(), "a record has no key");
            machine.apply(new Entry(record.offset(), record.timestamp(), key, record.value(), transaction));
        }
    }

    void proceed() {
        next = Math.max(next, lease.reads().startOffset());
        committedWhenAsked = lease.reads().highWatermark();
        if (next < committedWhenAsked) {
            lease.reads().copy(next, CHUNK_BYTES, Isolation.READ_UNCOMMITTED, this);
        } else if (next < lease.writes().endOffset()) {
            // An earlier leader may have acked these records, so nothing may be answered without them.
            lease.reads().awaitRecord(next, Isolation.READ_UNCOMMITTED, WAIT_MS, () -> loop.execute(this::proceed));
        } else {
            onDone.run();
        }
    }

    @Override
    public void ok(Batches batches) {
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
    public void fail(Failure failure) {
        Shard.LOG.warn("The coordinator of {} will try its log again: {}", lease.replica(), failure.getMessage());
        loop.schedule(WAIT_MS, this::proceed);
    }
}
