package io.tideline.coordinator.transaction;

import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.leader.LeaderReader;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * A scan that reads ever longer tails of a leader's log, until one gives conclusive {@link OutcomeEvidence}. A log can only be
 * read forwards, and the transactions that a loss affects are usually near its end. The scan runs on the replica's
 * loop, one chunk per task.
 */
public final class TailScan {
    private static final int CHUNK_BYTES = 256 << 10;
    private static final long MAX_BYTES = 256 << 20;
    private static final int FIRST_TAIL_OFFSETS = 64;
    private static final int GROWTH = 8;

    private final LeaderReader reader;
    private final Executor loop;
    private final Supplier<OutcomeEvidence> blank;
    private final Reply<OutcomeEvidence> reply;
    private final long endOffset;
    private long tailOffsets = FIRST_TAIL_OFFSETS;
    private long bytesRead;

    /** The evidence from the longest tail that was read to its end. */
    private OutcomeEvidence found;

    /** @throws ApiException if the leader does not yet know how much is committed */
    public TailScan(LeaderReader reader, Executor loop, Supplier<OutcomeEvidence> blank, Reply<OutcomeEvidence> reply) {
        this.reader = reader;
        this.loop = loop;
        this.blank = blank;
        this.reply = reply;
        this.endOffset = reader.settledHighWatermark();
        this.found = blank.get();
    }

    public void start() {
        read(endOffset - tailOffsets, blank.get());
    }

    private void read(long from, OutcomeEvidence evidence) {
        long offset = Math.max(from, reader.startOffset());
        if (offset >= endOffset) {
            onTailRead(evidence);
        } else if (bytesRead >= MAX_BYTES) {
            reply.ok(found);
        } else {
            reader.copy(
                    offset,
                    CHUNK_BYTES,
                    IsolationLevel.READ_UNCOMMITTED,
                    Reply.of(batches -> onChunk(batches, evidence), reply::fail));
        }
    }

    private void onChunk(CopiedBatches batches, OutcomeEvidence evidence) {
        ByteBuffer bytes = batches.bytes().nioBuffer();
        try {
            BatchView batch = new BatchView();
            for (int at = 0; at < bytes.limit(); at += batch.sizeInBytes()) {
                evidence.observe(batch.wrap(bytes, at));
            }
        } catch (RuntimeException unreadable) {
            reply.fail(new ApiException(ErrorCode.INTERNAL, "A record cannot be understood: " + unreadable));
            return;
        } finally {
            batches.bytes().release();
        }
        bytesRead += bytes.limit();
        // Compaction may have left nothing between here and the end.
        long next = bytes.limit() == 0 ? endOffset : batches.endOffset();
        loop.execute(() -> read(next, evidence));
    }

    private void onTailRead(OutcomeEvidence evidence) {
        found = evidence;
        if (evidence.isConclusive() || endOffset - tailOffsets <= reader.startOffset()) {
            reply.ok(found);
        } else {
            tailOffsets *= GROWTH;
            start();
        }
    }
}
