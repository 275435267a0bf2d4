package io.tideline.coordinator.group;

import io.tideline.coordinator.group.offsets.StoredOffset;

/** An offset that a group has committed at a mirror's source, and the rule for when it replaces the group's offset here. */
public record CopiedOffset(OffsetCommit commit, SinceLastCopy since) {
    /** What has happened to the offset at the source. A new controller does not know. */
    public enum SinceLastCopy {
        CHANGED,
        UNCHANGED,
        UNKNOWN
    }

    /**
     * A group may have moved here before its topics, and then its own progress must stand. So a copy moves an offset back
     * only if that is what happened at the source.
     */
    boolean replaces(StoredOffset stored, boolean hadMembersHere) {
        if (commit.offset() > stored.offset()) {
            return true;
        }
        boolean differs = commit.offset() != stored.offset()
                || !commit.leaderEpoch().equals(stored.leaderEpoch())
                || !commit.metadata().equals(stored.metadata());
        return differs && (since == SinceLastCopy.CHANGED || (since == SinceLastCopy.UNKNOWN && !hadMembersHere));
    }
}
