package io.tideline.replication.state;

import java.util.Optional;

/**
 * What the leaders of a mirrored partition have stored for their successors.
 *
 * @param completeAtMs the copy has all that the source had at this time, or held nothing then. It is kept up only for
 *     a compacted topic, and is 0 at first.
 * @param stopReason why copying must not go on, for an operator
 * @param end present once the partition takes writes
 */
public record CopyState(long completeAtMs, Optional<String> stopReason, Optional<End> end) {
    public static final CopyState NONE = new CopyState(0, Optional.empty(), Optional.empty());

    /**
     * Where the copied records end.
     *
     * @param leaderEpoch every copied batch has a lower epoch, and no batch that was written here has
     * @param openTransactions how many the source had left open, which are then aborted
     */
    public record End(long offset, int leaderEpoch, int openTransactions) {}

    public CopyState completeAt(long timeMs) {
        return new CopyState(timeMs, stopReason, end);
    }

    public CopyState stopped(String reason) {
        return new CopyState(completeAtMs, Optional.of(reason), end);
    }

    public CopyState ended(End at) {
        return new CopyState(completeAtMs, stopReason, Optional.of(at));
    }
}
