package io.tideline.replication.manager;

import io.tideline.log.Log;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.PartitionState;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** The decision of what a replica does about corruption in its flushed data. Call it on the replica's loop. */
final class ReplicaRepair {
    enum Step {
        /** There is nowhere to fetch from. The replica serves what is sound, and refuses the rest. */
        KEEP_SERVING,
        /** The replica asks to leave the ISR and the eligible leader replicas, and takes no new role meanwhile. */
        RESIGN,
        /** The replica moves the corrupt part away, and then follows the leader as usual. */
        SET_ASIDE
    }

    private final int broker;
    private final Log log;

    /**
     * Whether the last reported log end deferred to any complete log. If elected even so, it is no use to resign again.
     */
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
        // The leader may be about to expand the ISR on an earlier report. Resigning ends its epoch, which prevents
        // that.
        if (state.leaderEpoch() <= lastRoleEpoch) {
            return Step.RESIGN;
        }
        gaveWay = false;
        return Step.SET_ASIDE;
    }

    /** The log end that this replica reports for an election among the last known ELR (unclean recovery, KIP-966). */
    LogEnd reportLogEnd(PartitionState state) {
        if (log.isStale()) {
            // Its epochs cannot be compared with those of the others, so it gives way to any that has a record.
            return new LogEnd(OptionalInt.empty(), log.endOffset());
        }
        gaveWay = shouldGiveWay(state);
        if (!gaveWay) {
            return new LogEnd(log.lastEpoch(), log.endOffset());
        }
        // One short of the high watermark ranks below any log that has all committed records, and above any other.
        long lastCommitted = log.highWatermark() - 1;
        return new LogEnd(log.epochAt(lastCommitted), lastCommitted);
    }

    /**
     * No follower could copy past damage above the high watermark, so under this leader nothing would commit again. The
     * damage counts as lost data, so unless more replicas have lost data than min ISR allows for, another candidate has
     * every committed record.
     */
    private boolean shouldGiveWay(PartitionState state) {
        boolean hasOtherCandidate = Stream.concat(state.eligible().stream(), state.lastKnownEligible().stream())
                .anyMatch(other -> other != broker);
        return hasOtherCandidate && state.minInSync() > 1 && log.isDamagedFrom(log.highWatermark());
    }
}
