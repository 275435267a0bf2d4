package io.tideline.log.cleaner;

import org.jspecify.annotations.Nullable;

/**
 * The rule for when the cleaner may drop a commit marker whose records it has dropped: once every replica has dropped
 * them too. Otherwise a new replica could copy the records from one leader, find no marker on the next, and keep the
 * transaction open for ever.
 *
 * <p>It is not enough that every replica has compacted past the marker, because the records that superseded the
 * transaction's lie further on, at unknown offsets. They were in the log when the marker's delete horizon passed, so it
 * is enough that every replica compacts up to where the log ended after that. This state is not stored: a restart only
 * makes markers stay longer.
 */
final class CommitMarkerHorizon {
    /** Whatever superseded the records of a marker that was due at {@code dueMs} lies below {@code endOffset}. */
    private record Goal(long dueMs, long endOffset) {}

    private @Nullable Goal goal;
    private long clearedMs = Long.MIN_VALUE;

    /** @param cleanedEverywhere how far every replica has compacted, or 0 while this one lacks committed records */
    void onPass(long reachedMs, long endOffset, long cleanedEverywhere) {
        if (goal != null && cleanedEverywhere >= goal.endOffset) {
            clearedMs = goal.dueMs;
            goal = null;
        }
        if (goal == null && cleanedEverywhere > 0) {
            goal = new Goal(reachedMs, endOffset);
        }
    }

    boolean hasPassed(long deleteHorizonMs) {
        return deleteHorizonMs <= clearedMs;
    }
}
