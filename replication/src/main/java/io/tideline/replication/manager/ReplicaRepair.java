package io.tideline.replication.manager;

import io.tideline.log.Log;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.PartitionState;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** What a replica does about damage in its flushed data. For the log's owner. */
final class ReplicaRepair {
    enum Step {
        /** There is nowhere to fetch from. It serves what is sound, and refuses the rest. */
        KEEP_SERVING,
        /** It asks to be struck from the replicas that may be elected, and takes no new role meanwhile. */
        RESIGN,
        /** It moves the damaged part away, and then follows the leader as usual. */
        SET_ASIDE
    }

    private final int broker;
    private final Log log;

    /** Its last report gave way to any complete log. If it was elected even so, stepping down again is no use. */
    private boolean gaveWay;

    ReplicaRepair(int broker, Log log) {
        this.broker = broker;
        this.log = log;
    }

    /** @param lastRoleEpoch the last epoch in which this run of the broker led or followed, or -1 */
    Step next(PartitionState state, int lastRoleEpoch) {
        if (state.vouchesFor(broker)) {
            boolean anotherIsComplete = state.isr().size() + state.eligible().size() > 1;
            return anotherIsComplete || (!gaveWay && shouldGiveWay(state)) ? Step.RESIGN : Step.KEEP_SERVING;
        }
        if (state.leader().isEmpty()) {
            return Step.KEEP_SERVING;
        }
        // The leader may be about to admit us for what we reported earlier. Forfeiting ends its epoch, and that belief.
        if (state.leaderEpoch() <= lastRoleEpoch) {
            return Step.RESIGN;
        }
        gaveWay = false;
        return Step.SET_ASIDE;
    }

    /** How far it claims to reach, in an election among doubtful replicas. */
    LogEnd reportLogEnd(PartitionState state) {
        if (log.isStale()) {
            // Its epochs cannot be compared with those of the others, so it gives way to any that has a record.
            return new LogEnd(OptionalInt.empty(), log.endOffset());
        }
        gaveWay = shouldGiveWay(state);
        if (!gaveWay) {
            return new LogEnd(log.lastEpoch(), log.endOffset());
        }
        // One short of what it knows to be committed: below any log that has all of that, and above any other.
        long lastCommitted = log.highWatermark() - 1;
        return new LogEnd(log.epochAt(lastCommitted), lastCommitted);
    }

    /**
     * No follower could copy past damage above the high watermark, so under this leader nothing would commit again. The
     * damage counts as lost data, so within the promise another candidate has every committed record.
     */
    private boolean shouldGiveWay(PartitionState state) {
        boolean hasOtherCandidate = Stream.concat(state.eligible().stream(), state.lastKnownEligible().stream())
                .anyMatch(other -> other != broker);
        return hasOtherCandidate && state.minInSync() > 1 && log.isDamagedFrom(log.highWatermark());
    }
}
