package io.tideline.sim;

import io.tideline.record.BatchView;
import java.nio.ByteBuffer;

/** Damage to one byte of a segment's file. */
record BitFlip(int position, int mask) {
    /**
     * Whether it only moves a batch within a gap that compaction left. No checksum covers a base offset, so that can go
     * unnoticed, and the promise leaves it out. The last batch has no such freedom: it must end where its segment does.
     */
    boolean slidesABatchWithinAGap(ByteBuffer segment, long segmentBaseOffset) {
        var batch = new BatchView();
        long gapStart = segmentBaseOffset;
        int at = 0;
        while (isBatchAt(segment, at) && at + batch.wrap(segment, at).sizeInBytes() <= position) {
            gapStart = batch.endOffset();
            at += batch.sizeInBytes();
        }
        if (position - at >= Long.BYTES || !isBatchAt(segment, at) || !isBatchAt(segment, at + batch.sizeInBytes())) {
            return false;
        }
        int next = at + batch.sizeInBytes();
        long moved = batch.baseOffset() ^ ((long) mask << (Byte.SIZE * (Long.BYTES - 1 - (position - at))));
        long offsets = batch.endOffset() - batch.baseOffset();
        return moved >= gapStart && moved <= batch.wrap(segment, next).baseOffset() - offsets;
    }

    private static boolean isBatchAt(ByteBuffer segment, int at) {
        int left = segment.limit() - at;
        return left >= BatchView.HEADER_BYTES
                && new BatchView().wrap(segment, at).isFramedWithin(left);
    }
}
