package io.tideline.coordinator.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.tideline.coordinator.group.offsets.SourceMark;
import io.tideline.coordinator.group.offsets.StoredOffset;

/**
 * An offset that a group has committed at a mirror's source, and the rule for when it replaces the group's offset here. A
 * group may move here before its topics do, so the side that committed last wins.
 */
record CopiedOffset(OffsetCommit commit) {
    /** Whether a group without members takes it. An offset without a mark was committed here before any was copied. */
    boolean replaces(StoredOffset stored) {
        SourceMark last = stored.sourceMark();
        return last == null ? isAheadOf(stored) : last.deferred() || last.fingerprint() != fingerprint();
    }

    /** The mark of the offset that this one becomes. */
    SourceMark mark() {
        return new SourceMark(fingerprint(), false);
    }

    /** The mark of an offset that stays. Members may be reading on from it, so they are never set back later. */
    SourceMark markBeside(StoredOffset stored) {
        return new SourceMark(fingerprint(), replaces(stored) && isAheadOf(stored));
    }

    private boolean isAheadOf(StoredOffset stored) {
        return commit.offset() > stored.offset();
    }

    /** The leader epoch is left out, because the same commit may be copied with and without it. */
    private long fingerprint() {
        return Hashing.murmur3_128()
                .newHasher()
                .putLong(commit.offset())
                .putString(commit.metadata(), UTF_8)
                .hash()
                .asLong();
    }
}
