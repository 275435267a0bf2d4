package io.tideline.log.segment;

import org.jspecify.annotations.Nullable;

/** The time between two truncations of a log. Whoever read in one era can ask later whether what it read still stands. */
public final class TruncationGeneration {
    private long truncatedTo;
    private volatile @Nullable TruncationGeneration next;

    /** Returns the era that follows. */
    TruncationGeneration endAt(long offset) {
        var following = new TruncationGeneration();
        truncatedTo = offset;
        next = following;
        return following;
    }

    public boolean hasLostAnythingBelow(long endOffset) {
        TruncationGeneration generation = this;
        for (TruncationGeneration following = next;
                following != null;
                generation = following, following = generation.next) {
            if (generation.truncatedTo < endOffset) {
                return true;
            }
        }
        return false;
    }
}
