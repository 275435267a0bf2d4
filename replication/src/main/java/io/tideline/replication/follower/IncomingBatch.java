package io.tideline.replication.follower;

import io.netty.buffer.ByteBuf;
import io.tideline.internal.Piece;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.ReplicaThreads;
import io.tideline.v1.ErrorCode;
import java.util.OptionalInt;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A large batch that a follower is putting together from pieces. It belongs to one subscription and ends with it, so
 * pieces from different epochs or connections never meet. Call it on the replica's loop.
 */
final class IncomingBatch {
    private final int size;
    private final ReassemblyBudget.Claim claim;
    private final ReplicaThreads threads;
    private final Executor loop;
    private final Reply<IncomingBatch> onMemory;
    private @Nullable ByteBuf bytes;
    private boolean allocating;
    private boolean closed;

    /** @param onMemory hears on {@code loop} whether the batch got its memory, unless the batch is closed by then */
    IncomingBatch(
            int size, ReassemblyBudget budget, ReplicaThreads threads, Executor loop, Reply<IncomingBatch> onMemory) {
        this.size = size;
        this.threads = threads;
        this.loop = loop;
        this.onMemory = onMemory;
        this.claim = budget.claim(size, () -> loop.execute(this::onGranted));
    }

    /** Returns empty until the batch has its memory. */
    OptionalInt receivedBytes() {
        return bytes == null ? OptionalInt.empty() : OptionalInt.of(bytes.readableBytes());
    }

    /** Returns false, and takes nothing, unless this is the very piece that comes next. */
    boolean add(Piece piece, ByteBuf records) {
        if (bytes == null
                || piece.getBatchSize() != size
                || piece.getPosition() != bytes.readableBytes()
                || records.readableBytes() > size - bytes.readableBytes()) {
            return false;
        }
        bytes.writeBytes(records);
        return true;
    }

    /** The batch, valid until {@link #close}, or null while any piece is missing. */
    @Nullable
    ByteBuf whole() {
        return bytes != null && bytes.readableBytes() == size ? bytes : null;
    }

    void close() {
        closed = true;
        if (bytes != null) {
            bytes.release();
            bytes = null;
        }
        // Memory that is being allocated stays in the budget until it can be freed.
        if (!allocating) {
            claim.release();
        }
    }

    /** Zeroing a large buffer can take longer than a stream may be silent, so that is not done on the loop. */
    private void onGranted() {
        if (closed) {
            return;
        }
        allocating = true;
        threads.coldReads().execute(() -> {
            try {
                ByteBuf allocated = threads.buffers().buffer(size, size);
                loop.execute(() -> {
                    bytes = allocated;
                    endAllocation(() -> onMemory.ok(this));
                });
            } catch (OutOfMemoryError e) {
                var failure = new ApiException(
                        ErrorCode.UNAVAILABLE,
                        "this broker lacks the direct memory for its next batch: " + e.getMessage());
                loop.execute(() -> endAllocation(() -> onMemory.fail(failure)));
            }
        });
    }

    private void endAllocation(Runnable answer) {
        allocating = false;
        if (closed) {
            close();
        } else {
            answer.run();
        }
    }
}
