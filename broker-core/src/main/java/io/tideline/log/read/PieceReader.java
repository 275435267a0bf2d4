package io.tideline.log.read;

import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * A reader of one large batch, from its start to its end, in constant memory. It checks the batch as it goes, and never
 * returns the last piece of a damaged one. For one thread at a time.
 */
public final class PieceReader implements AutoCloseable {
    private final LogSlice slice;
    private final CRC32C checksum = new CRC32C();
    private int expectedChecksum;
    private int position;

    /** @param slice exactly one batch. The reader closes it. */
    public PieceReader(LogSlice slice) {
        this.slice = slice;
    }

    public int sizeInBytes() {
        return slice.sizeInBytes();
    }

    public boolean isPastHeader() {
        return position > 0;
    }

    public long endOffset() {
        return slice.endOffset();
    }

    /**
     * Fills the target with the next bytes of the batch.
     *
     * @throws SliceTruncatedException if a truncation invalidated the batch
     * @throws ApiException with {@code STORAGE_FAILURE} if the batch is damaged, which the log then reports
     */
    public void readNext(ByteBuffer target) throws IOException {
        if (position == 0) {
            expectedChecksum = slice.readOnlyHeader().checksum();
        }
        ByteBuffer piece = target.slice();
        int size = piece.remaining();
        slice.readPart(position, target);
        checksum.update(piece.position(Math.min(size, Math.max(0, BatchView.CHECKSUM_FROM - position))));
        position += size;
        if (position == sizeInBytes() && (int) checksum.getValue() != expectedChecksum) {
            throw slice.failedChecksum();
        }
    }

    @Override
    public void close() {
        slice.close();
    }
}
