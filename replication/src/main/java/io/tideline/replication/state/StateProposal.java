package io.tideline.replication.state;

import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A change that a replica asks the controller to store.
 *
 * <p>It can only ever be applied to the state with {@code baseVersion}, and the controller refuses it by writing that
 * state again. So a proposal is settled exactly when the replica sees a later version. No answer is needed, a timeout
 * means nothing, and a copy that arrives late is harmless.
 */
public record StateProposal(PartitionName partition, TopicId topicId, int baseVersion, Change change) {
    public sealed interface Change {}

    /** What a broker whose log is offline has to say. */
    public static Optional<Change> fromOffline(PartitionState state, int broker, FeatureLevel level) {
        if (state.vouchesFor(broker)) {
            return Optional.of(new ResignReplica());
        }
        return state.awaitsLogEndOf(broker) && level.isAtLeast(FeatureLevel.V2)
                ? Optional.of(new ReportLogEnd(LogEnd.OFFLINE))
                : Optional.empty();
    }

    /**
     * From the leader.
     *
     * @param joining broker id to the broker epoch that it fetched with
     * @param leaving from feature level 2 on it may name the leader, which hands over to the rest of the ISR with its log intact
     */
    public record AlterIsr(Map<Integer, Long> joining, Set<Integer> leaving) implements Change {}

    /**
     * From a doubtful replica of a partition that has no leader. {@link LogEnd#NO_LOG} while it has one gives up being
     * a candidate.
     */
    public record ReportLogEnd(LogEnd logEnd) implements Change {}

    /** From a replica that cannot vouch for its log. */
    public record ResignReplica() implements Change {}

    /** From a broker that a move released. */
    public record LogDestroyed() implements Change {}
}
