package io.tideline.coordinator.group;

import io.tideline.coordinator.group.offsets.StoredOffset;

/**
 * An offset that a group has committed at a mirror's source, and the rule for when it replaces the group's offset here.
 *
 * @param unchangedForMs how long ago the same offset was first copied, or 0
 */
public record CopiedOffset(OffsetCommit commit, SinceLastCopy since, long unchangedForMs) {
    /** What has happened to the offset at the source. A new controller does not know. */
    public enum SinceLastCopy {
        CHANGED,
        UNCHANGED,
        UNKNOWN
    }

    /**
     * A group may have moved here before its topics, and then its own progress must stand. So a copy moves an offset back
     * only if that is what happened at the source, and a repeated copy leaves alone what was committed here since, such as
     * a reset to an earlier offset.
     */
    boolean replaces(StoredOffset stored, boolean hadMembersHere, long nowMs) {
        if (commit.offset() > stored.offset()) {
            return since != SinceLastCopy.UNCHANGED || stored.commitTimeMs() <= nowMs - unchangedForMs;
        }
        boolean differs = commit.offset() != stored.offset()
                || !commit.leaderEpoch().equals(stored.leaderEpoch())
                || !commit.metadata().equals(stored.metadata());
        return differs && (since == SinceLastCopy.CHANGED || (since == SinceLastCopy.UNKNOWN && !hadMembersHere));
    }
}
