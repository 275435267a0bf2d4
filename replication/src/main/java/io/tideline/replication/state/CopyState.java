package io.tideline.replication.state;

import java.util.Optional;

/**
 * What the leaders of a mirrored partition have stored for their successors.
 *
 * @param restartOffset where the source's log began when it was last found to begin beyond the copy's end. A replica
 *     whose log ends below it starts again there, before it takes a role.
 * @param skippedOffsets how many the source has deleted ahead of the copy, after the copy had begun
 * @param completeAtMs the copy has all that the source had at this time, or held nothing then. It is kept up only for
 *     a compacted topic, and is 0 at first and after an unclean election.
 * @param stopReason why copying must not go on, for an operator
 * @param end present once the partition takes writes
 */
public record CopyState(
        long restartOffset, long skippedOffsets, long completeAtMs, Optional<String> stopReason, Optional<End> end) {
    public static final CopyState NONE = new CopyState(0, 0, 0, Optional.empty(), Optional.empty());

    /**
     * Where the copied records end.
     *
     * @param leaderEpoch every copied batch has a lower epoch, and no batch that was written here has
     * @param openTransactions how many the source had left open, which are then aborted
     */
    public record End(long offset, int leaderEpoch, int openTransactions) {}

    public CopyState restartedAt(long offset, long skipped) {
        return new CopyState(offset, skippedOffsets + skipped, completeAtMs, stopReason, end);
    }

    public CopyState completeAt(long timeMs) {
        return new CopyState(restartOffset, skippedOffsets, timeMs, stopReason, end);
    }

    public CopyState stopped(String reason) {
        return new CopyState(restartOffset, skippedOffsets, completeAtMs, Optional.of(reason), end);
    }

    public CopyState ended(End at) {
        return new CopyState(restartOffset, skippedOffsets, completeAtMs, stopReason, Optional.of(at));
    }
}
