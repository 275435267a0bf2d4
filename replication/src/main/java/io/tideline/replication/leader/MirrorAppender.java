package io.tideline.replication.leader;

import io.tideline.log.Log;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.replication.RoleHost;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.StateProposal;
import io.tideline.replication.state.TopicMirror;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.OptionalInt;

/**
 * The writer of a source's batches to the log of a mirrored partition's leader. It stores them as they are, with the
 * source's leader epochs. Call it on the replica's loop, though any thread may read from it.
 *
 * <p>No batch is stored unless its epoch is below this leader's. So each replica holds a stretch of the source's history,
 * in which epochs find a divergence as they do there, and whatever this cluster writes after a promotion has a higher
 * epoch than any replica's copy, even one that ran ahead of the promoted leader.
 */
public final class MirrorAppender {
    private static final int MAX_SOURCE_EPOCH = Integer.MAX_VALUE / 2;

    private final RoleHost replica;
    private final Log log;
    private final LeaderAppender appender;
    private final int epoch;

    MirrorAppender(RoleHost replica, Log log, LeaderAppender appender) {
        this.replica = replica;
        this.log = log;
        this.appender = appender;
        this.epoch = replica.state().leaderEpoch();
    }

    public TopicMirror link() {
        return replica.mirror().orElseThrow();
    }

    public CopyState state() {
        return replica.state().copy();
    }

    public boolean isCopying() {
        return !link().promoted() && state().stopReason().isEmpty();
    }

    public long endOffset() {
        return log.endOffset();
    }

    public OptionalInt lastEpoch() {
        return log.lastEpoch();
    }

    public boolean isEmpty() {
        return log.startOffset() == log.endOffset();
    }

    public boolean hasRoom() {
        return log.hasRoom();
    }

    public boolean isAbove(int sourceEpoch) {
        return epoch > sourceEpoch;
    }

    /** Asks the controller for a leader epoch above the source's. That ends this leader, and starts another. */
    public void raiseEpochAbove(int sourceEpoch) {
        if (sourceEpoch > MAX_SOURCE_EPOCH) {
            alter(state().stopped("The source's leader epoch " + sourceEpoch + " leaves no room for higher ones."));
        } else {
            replica.propose(StateProposal.RaiseEpoch.above(sourceEpoch));
        }
    }

    /** Asks the controller to store this state. Another change may come first, so repeat it until {@link #state} shows it. */
    public void alter(CopyState next) {
        replica.propose(new StateProposal.AlterCopy(next));
    }

    /**
     * Appends whole batches, unless this leader must first raise its epoch.
     *
     * @throws ApiException if they cannot be stored. With {@code STORAGE_FAILURE} the first few may have been.
     */
    public void append(ByteBuffer batches) {
        assert replica.loop().inLoop() && isCopying();
        var batch = new BatchView();
        for (int at = batches.position(); at < batches.limit(); at += batch.sizeInBytes()) {
            batch.wrap(batches, at);
            if (batch.leaderEpoch() < 0 || batch.baseOffset() < log.endOffset()) {
                throw new ApiException(
                        ErrorCode.CORRUPT_BATCH,
                        "The source's batch at offset %d of leader epoch %d cannot follow a copy that ends at offset %d."
                                .formatted(batch.baseOffset(), batch.leaderEpoch(), log.endOffset()));
            }
            if (!isAbove(batch.leaderEpoch())) {
                raiseEpochAbove(batch.leaderEpoch());
                return;
            }
            appender.checkCanBeReplicated(batch.sizeInBytes());
        }
        appender.storeCopied(batches);
    }

    /** Drops the records below the source's log start, as far as they are committed. */
    public void followStart(long sourceStart) {
        replica.advanceStartOffset(sourceStart);
    }
}
