package io.tideline.coordinator.cluster.recovery;

import com.google.common.collect.Maps;
import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.ControllerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.Revision;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.Versioned;
import io.tideline.coordinator.cluster.image.WaitingBroker;
import io.tideline.replication.state.PartitionState;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The tree that a recovery writes: the newest copy of the metadata, with no broker admitted and no partition led.
 * Brokers then register, and the usual elections follow.
 *
 * @param waiting the brokers that take part, by id
 */
public record RecoveryPlan(MetadataImage copy, Map<Integer, WaitingBroker> waiting) {
    /**
     * What every epoch is raised by. A copy trails what brokers have acted on by a few changes at most, so no epoch is
     * used twice. Nor is a producer id, which begins with a broker epoch.
     */
    private static final int EPOCH_MARGIN = 1_000;

    private static final long REVISION_MARGIN = 1_000_000;

    /** Makes a plan without the brokers that the operator named, and those that have none of their former disks. */
    static RecoveryPlan of(MetadataImage copy, Map<Integer, WaitingBroker> waiting, Set<Integer> without) {
        Map<Integer, WaitingBroker> present = new TreeMap<>(waiting);
        present.keySet().removeAll(without);
        present.values()
                .removeIf(broker -> broker.lostRevision().isEmpty()
                        && copy.member(broker.run().id())
                                .filter(member -> Collections.disjoint(
                                        member.directories(), broker.run().directories()))
                                .isPresent());
        return new RecoveryPlan(copy, present);
    }

    /** The brokers that may hold a newer copy, or records, and that take no part. */
    public Set<Integer> absentBrokers() {
        Set<Integer> absent = new TreeSet<>(copy.members().keySet());
        absent.removeIf(broker -> waiting.containsKey(broker)
                || (copy.isRetired(broker)
                        && states().noneMatch(state -> state.replicas().contains(broker))));
        return absent;
    }

    public long partitions() {
        return states().count();
    }

    /** How many partitions will go to their longest log, in an unclean election. */
    public long uncertainPartitions() {
        return states().filter(state -> !isCertain(state)).count();
    }

    /**
     * @param termId a term id for the broker that will write the tree, which was never used before
     */
    MetadataImage rebuilt(String termId) {
        Map<Integer, Versioned<BrokerState>> members = new TreeMap<>();
        copy.members()
                .forEach((id, member) ->
                        members.put(id, new Versioned<>(member.value().withStatus(BrokerState.Status.GONE), 0)));
        Map<String, TopicImage> topics = new TreeMap<>();
        copy.topics()
                .forEach((name, topic) -> topics.put(
                        name,
                        new TopicImage(
                                name,
                                topic.id(),
                                0,
                                topic.settings(),
                                topic.partitions().stream()
                                        .map(this::withoutLeader)
                                        .toList(),
                                topic.mirror())));
        Revision revision = copy.revision().value();
        return new MetadataImage(
                copy.clusterId(),
                copy.level(),
                new Versioned<>(revision.recovered(termId, revision.number() + REVISION_MARGIN), 0),
                new ControllerRegistration(copy.controllerNode().epoch() + EPOCH_MARGIN, OptionalLong.empty()),
                new Versioned<>(copy.lastBrokerEpoch().value() + EPOCH_MARGIN, 0),
                Map.of(),
                Map.of(),
                members,
                copy.withdrawals(),
                topics,
                copy.deletionMarkers(),
                List.of(),
                copy.access(),
                copy.settings(),
                copy.mirrors());
    }

    private PartitionState withoutLeader(PartitionState state) {
        Set<Integer> eligible = new TreeSet<>(state.eligible());
        eligible.addAll(state.isr());
        Set<Integer> lastKnownEligible = new TreeSet<>(state.lastKnownEligible());
        if (!isCertain(state)) {
            lastKnownEligible.addAll(eligible);
            eligible.clear();
            // Absent replicas may be left out, up to the number of lost logs that an unclean recovery tolerates.
            if (state.canSpare(
                    lastKnownEligible.stream()
                            .filter(broker -> !waiting.containsKey(broker))
                            .count(),
                    lastKnownEligible.size())) {
                lastKnownEligible.retainAll(waiting.keySet());
            }
        }
        return new PartitionState(
                0,
                state.replicas(),
                OptionalInt.empty(),
                state.leaderEpoch() + EPOCH_MARGIN,
                Set.of(),
                eligible,
                lastKnownEligible,
                Map.of(),
                Maps.filterKeys(state.awaitedDirectories(), lastKnownEligible::contains),
                state.minInSync(),
                state.uncleanEpoch(),
                state.unclearedLoss(),
                state.reassignment(),
                state.released(),
                state.copy());
    }

    /** Whether no replica can have acted on a later state. One that crashed may have, before its copy was written. */
    private boolean isCertain(PartitionState state) {
        return state.replicas().stream()
                .allMatch(broker -> Optional.ofNullable(waiting.get(broker))
                        .flatMap(present -> copy.member(broker).filter(member -> member.isContinuedBy(present.run())))
                        .isPresent());
    }

    private Stream<PartitionState> states() {
        return copy.topics().values().stream().flatMap(topic -> topic.partitions().stream());
    }
}
