package io.tideline.server.mirror.sync;

import io.tideline.server.mirror.source.SourceCommits.Commit;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The choice of which of a group's offsets at the source to copy next, for one partition. */
final class OffsetTracker {
    private @Nullable Commit delivered;
    /** The oldest offset that the copy had not reached. A copy that always lags would never reach the latest. */
    private @Nullable Commit waiting;

    /**
     * A consumer resets its position on an offset beyond the log's end, and hangs on a leader epoch above the leader's.
     *
     * @param copiedOffset everything below it is committed here
     */
    static boolean isReached(Commit commit, long copiedOffset, int leaderEpoch) {
        return commit.offset() <= copiedOffset && commit.leaderEpoch() < leaderEpoch;
    }

    /** The newest offset that is safe to copy, which may have been delivered already. */
    Optional<Commit> choose(Commit latest, long copiedOffset, int leaderEpoch) {
        if (isReached(latest, copiedOffset, leaderEpoch)) {
            waiting = null;
            return Optional.of(latest);
        }
        if (waiting == null || waiting.offset() >= latest.offset()) {
            waiting = latest;
        } else if (isReached(waiting, copiedOffset, leaderEpoch)) {
            Commit reached = waiting;
            waiting = latest;
            return Optional.of(reached);
        }
        return Optional.empty();
    }

    /** Whether this is the last commit that was delivered, which need not be sent in every round. */
    boolean isDelivered(Commit commit) {
        return commit.equals(delivered);
    }

    void onDelivered(Commit commit) {
        delivered = commit;
    }
}
