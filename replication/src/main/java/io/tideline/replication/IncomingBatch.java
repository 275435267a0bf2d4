package io.tideline.replication;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.tideline.internal.Piece;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A large batch that a follower is putting together from pieces. It belongs to one subscription and ends with it, so
 * pieces from different epochs or connections never meet. Call it on the replica's loop.
 */
final class IncomingBatch {
    private final int size;
    private final ReassemblyBudget.Claim claim;
    private @Nullable ByteBuf bytes;

    /** @param onGranted runs on any thread once the batch may be {@link #allocate allocated} */
    IncomingBatch(int size, ReassemblyBudget budget, Consumer<IncomingBatch> onGranted) {
        this.size = size;
        this.claim = budget.claim(size, () -> onGranted.accept(this));
    }

    void allocate(ByteBufAllocator buffers) {
        bytes = buffers.buffer(size, size);
    }

    /** Empty until the batch has its memory. */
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
        if (bytes != null) {
            bytes.release();
            bytes = null;
        }
        claim.release();
    }
}
