package io.tideline.replication.state;

import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A change that a replica asks the controller to store, like Kafka's AlterPartition (KIP-497).
 *
 * <p>It can only ever be applied to the state with {@code baseVersion}, and the controller refuses it by writing that
 * state again. So a proposal is settled exactly when the replica sees a later version. No answer is needed, a timeout
 * means nothing, and a copy that arrives late is harmless.
 */
public record StateProposal(PartitionName partition, TopicId topicId, int baseVersion, Change change) {
    public sealed interface Change {}

    /** The change that a broker proposes when its log is offline, if any. */
    public static Optional<Change> fromOffline(PartitionState state, int broker, FeatureLevel level) {
        if (state.vouchesFor(broker)) {
            return Optional.of(new ResignReplica());
        }
        return state.awaitsLogEndOf(broker) && level.isAtLeast(FeatureLevel.V2)
                ? Optional.of(new ReportLogEnd(LogEnd.OFFLINE))
                : Optional.empty();
    }

    /**
     * The leader's request to expand or shrink the ISR.
     *
     * @param joining broker id to the broker epoch that it fetched with
     * @param leaving from feature level 2 on it may name the leader, which hands over to the rest of the ISR with its
     *     log intact
     */
    public record AlterIsr(Map<Integer, Long> joining, Set<Integer> leaving) implements Change {}

    /**
     * The report of a replica in the last known ELR (KIP-966), for a partition that has no leader. If it has a leader,
     * a report of {@link LogEnd#NO_LOG} withdraws the replica as a candidate.
     */
    public record ReportLogEnd(LogEnd logEnd) implements Change {}

    /** The request of a replica whose log may be incomplete to leave the ISR and the ELR. */
    public record ResignReplica() implements Change {}

    /** The report of a broker that it has destroyed the log which a reassignment took from it. */
    public record LogDestroyed() implements Change {}

    /** The request of a leader to go on in a new leader epoch, which is at least this one. */
    public record RaiseEpoch(int atLeast) implements Change {
        /** It keeps clear of later epochs that other logs may hold, and lets few of a source's elections cause one here. */
        private static final int MARGIN = 1_000;

        public static RaiseEpoch above(int epoch) {
            return new RaiseEpoch(epoch + MARGIN);
        }
    }

    /** The request of a mirrored partition's leader to store what its successors must know. */
    public record AlterCopy(CopyState copy) implements Change {}
}
