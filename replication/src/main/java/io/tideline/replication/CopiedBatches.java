package io.tideline.replication;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.tideline.log.format.AbortEntry;
import io.tideline.log.read.LogSlice;
import java.io.IOException;
import java.util.List;

/**
 * Whole batches copied out of a log, off the heap. Whoever receives them releases {@code bytes}.
 *
 * @param endOffset where the next read continues
 * @param aborted the transactions to skip, for a reader that is {@link IsolationLevel#READ_COMMITTED}
 */
public record CopiedBatches(ByteBuf bytes, long endOffset, List<AbortEntry> aborted) {
    public static CopiedBatches none(long offset) {
        return new CopiedBatches(Unpooled.EMPTY_BUFFER, offset, List.of());
    }

    public static CopiedBatches copyOf(LogSlice slice, ByteBufAllocator buffers) throws IOException {
        int size = slice.sizeInBytes();
        ByteBuf bytes = buffers.buffer(size, size);
        try {
            slice.readInto(bytes.nioBuffer(0, size));
            return new CopiedBatches(bytes.writerIndex(size).retain(), slice.endOffset(), slice.aborted());
        } finally {
            bytes.release();
        }
    }
}
