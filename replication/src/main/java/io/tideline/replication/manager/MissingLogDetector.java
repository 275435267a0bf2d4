package io.tideline.replication.manager;

import io.tideline.log.Log;
import io.tideline.log.manager.LogManager;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.ReplicaAssignment;
import io.tideline.replication.state.StateProposal;
import java.util.Optional;
import java.util.Set;

/**
 * The check that a replica in the last known ELR (KIP-966) still has the log for which it is a candidate. One that does
 * not must neither open nor create a log while the cluster counts on it: an empty or outdated log would be reported,
 * could be elected, and would give out committed offsets again.
 */
record MissingLogDetector(int brokerId, LogManager store) {
    /** Whether the replica must stay closed for now. */
    boolean isAwaited(ReplicaAssignment assignment, FeatureLevel level) {
        PartitionState state = assignment.state();
        // A controller of level 1 cannot be told to stop counting on a replica, so there it follows any leader at once.
        return state.lastKnownEligible().contains(brokerId)
                && (state.leader().isEmpty() || level.isAtLeast(FeatureLevel.V2))
                && !hasItsLog(assignment);
    }

    /** What an awaited replica tells the controller. Once another replica leads, it gives up its log and copies that one's. */
    Optional<StateProposal.Change> report(PartitionState state, FeatureLevel level) {
        if (state.leader().isEmpty() && store.directories().hasOfflineDirectory()) {
            return StateProposal.fromOffline(state, brokerId, level);
        }
        return state.logEnds().containsKey(brokerId)
                ? Optional.empty()
                : Optional.of(new StateProposal.ReportLogEnd(LogEnd.NO_LOG));
    }

    /**
     * A log that is in none of the right directories, and was never flushed there, has always been empty or lost only a
     * tail.
     */
    private boolean hasItsLog(ReplicaAssignment assignment) {
        Set<String> awaited = assignment.state().awaitedDirectories().getOrDefault(brokerId, Set.of());
        Optional<Log> log =
                store.find(assignment.name()).filter(found -> found.topicId().equals(assignment.topicId()));
        if (log.isPresent() && awaited.contains(log.get().directoryId())) {
            return true;
        }
        return store.directories().directoryIds().containsAll(awaited)
                && (log.isPresent()
                        || !(store.directories().hasOfflineDirectory()
                                || store.directories().isMissing(assignment.name())));
    }
}
