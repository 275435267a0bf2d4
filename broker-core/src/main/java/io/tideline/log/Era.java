package io.tideline.log;

import org.jspecify.annotations.Nullable;

/** The time between two truncations of a log. Whoever read in one era can ask later whether what it read still stands. */
final class Era {
    private long truncatedTo;
    private volatile @Nullable Era next;

    /** Returns the era that follows. */
    Era endAt(long offset) {
        var following = new Era();
        truncatedTo = offset;
        next = following;
        return following;
    }

    boolean hasLostAnythingBelow(long endOffset) {
        Era era = this;
        for (Era following = next; following != null; era = following, following = era.next) {
            if (era.truncatedTo < endOffset) {
                return true;
            }
        }
        return false;
    }
}
