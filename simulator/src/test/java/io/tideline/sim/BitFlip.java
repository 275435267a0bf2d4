package io.tideline.sim;

import io.tideline.record.BatchView;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/** Damage to one byte of a segment's file. */
record BitFlip(int position, int mask) {
    /** Picks any bit, but half the time one that moves a batch within a gap, if there is one. Chance seldom would. */
    static BitFlip random(ByteBuffer segment, long segmentBaseOffset, RandomGenerator random) {
        List<BitFlip> slides = slidesWithinGaps(segment, segmentBaseOffset);
        return slides.isEmpty() || random.nextBoolean()
                ? new BitFlip(random.nextInt(segment.limit()), 1 << random.nextInt(Byte.SIZE))
                : slides.get(random.nextInt(slides.size()));
    }

    /** The flips in the low byte of a base offset that leave the batches in order. Only the gap index shows these. */
    static List<BitFlip> slidesWithinGaps(ByteBuffer segment, long segmentBaseOffset) {
        List<BitFlip> slides = new ArrayList<>();
        var batch = new BatchView();
        long gapStart = segmentBaseOffset;
        for (int at = 0; isBatchAt(segment, at); at += batch.sizeInBytes()) {
            int next = at + batch.wrap(segment, at).sizeInBytes();
            for (int mask = 1; mask < 1 << Byte.SIZE && isBatchAt(segment, next); mask <<= 1) {
                long moved = batch.baseOffset() ^ mask;
                if (moved >= gapStart && moved + batch.lastOffsetDelta() < segment.getLong(next)) {
                    slides.add(new BitFlip(at + Long.BYTES - 1, mask));
                }
            }
            gapStart = batch.endOffset();
        }
        return slides;
    }

    private static boolean isBatchAt(ByteBuffer segment, int at) {
        int left = segment.limit() - at;
        return left >= BatchView.HEADER_BYTES
                && new BatchView().wrap(segment, at).isFramedWithin(left);
    }
}
