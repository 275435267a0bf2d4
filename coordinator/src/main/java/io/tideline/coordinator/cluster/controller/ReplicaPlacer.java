package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.ApiException;
import io.tideline.replication.state.PartitionState;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The replica placement for new partitions. It spreads leaders and replicas evenly, over racks first, and prefers the
 * brokers that have the fewest so far.
 */
final class ReplicaPlacer {
    private final List<Integer> brokers;
    private final Racks racks;
    private final Map<Integer, Integer> led = new HashMap<>();
    private final Map<Integer, Integer> held = new HashMap<>();
    private final Map<Integer, Integer> heldOfTopic = new HashMap<>();

    private ReplicaPlacer(List<Integer> brokers, Racks racks, Collection<TopicImage> existing) {
        this.racks = racks;
        for (TopicImage topic : existing) {
            for (PartitionState partition : topic.partitions()) {
                increment(led, partition.targetReplicas().get(0));
                partition.targetReplicas().forEach(broker -> increment(held, broker));
            }
        }
        this.brokers = brokers.stream().sorted().toList();
    }

    /**
     * Returns the replicas of new partitions: the caller's assignment, if there is one, or else an even spread.
     *
     * @throws ApiException with {@code INVALID_REPLICATION_FACTOR} if the brokers for either are lacking, or with
     *     {@code INVALID_PARTITION_COUNT} if one of them would exceed its {@link ReplicaLimit}
     */
    static List<List<Integer>> plan(
            int partitions, int replicationFactor, List<List<Integer>> chosen, ReplicaLimit limit, MetadataImage view) {
        List<List<Integer>> replicas = propose(partitions, replicationFactor, chosen, limit, view);
        limit.check(replicas, view.topics().values());
        return replicas;
    }

    private static List<List<Integer>> propose(
            int partitions, int replicationFactor, List<List<Integer>> chosen, ReplicaLimit limit, MetadataImage view) {
        List<Integer> up = openBrokers(view);
        if (chosen.isEmpty()) {
            if (replicationFactor < 1 || replicationFactor > up.size()) {
                throw refusal("The replication factor must be from 1 to the number of live brokers, %d, but is %d."
                        .formatted(up.size(), replicationFactor));
            }
            limit.checkEvenShare(partitions, replicationFactor, up.size());
            return place(
                    partitions,
                    replicationFactor,
                    up,
                    Racks.in(view),
                    view.topics().values());
        }
        if (chosen.size() != partitions) {
            throw refusal("There are %d new partitions, and replicas for %d.".formatted(partitions, chosen.size()));
        }
        for (List<Integer> replicas : chosen) {
            if (replicas.size() != replicationFactor
                    || Set.copyOf(replicas).size() != replicationFactor
                    || !view.members().keySet().containsAll(replicas)
                    || replicas.stream().noneMatch(up::contains)) {
                throw refusal("Each partition needs %d different brokers out of %s, one of them live, but one has %s."
                        .formatted(replicationFactor, view.members().keySet(), replicas));
            }
        }
        return chosen;
    }

    /** The brokers that may be given replicas: those that are up and not decommissioned. */
    static List<Integer> openBrokers(MetadataImage view) {
        return view.registrations().keySet().stream()
                .filter(broker -> BrokerAvailability.of(broker, view).isUp() && !view.isRetired(broker))
                .toList();
    }

    private static ApiException refusal(String reason) {
        return new ApiException(ErrorCode.INVALID_REPLICATION_FACTOR, reason);
    }

    /** The replicas of each partition, preferred leader first. */
    static List<List<Integer>> place(
            int partitions,
            int replicationFactor,
            List<Integer> brokers,
            Racks racks,
            Collection<TopicImage> existing) {
        ReplicaPlacer placement = new ReplicaPlacer(brokers, racks, existing);
        return placement.chooseLeaders(partitions).stream()
                .map(leader -> placement.addFollowers(leader, replicationFactor))
                .toList();
    }

    private List<Integer> chooseLeaders(int partitions) {
        List<Integer> byLoad =
                brokers.stream().sorted(fewest(led).thenComparing(fewest(held))).toList();
        List<Integer> leaders = new ArrayList<>();
        for (int partition = 0; partition < partitions; partition++) {
            int leader = byLoad.get(partition % byLoad.size());
            leaders.add(leader);
            increment(heldOfTopic, leader);
        }
        return leaders;
    }

    private List<Integer> addFollowers(int leader, int replicationFactor) {
        // The follower order rotates with each partition that a broker leads, so they fail over to all the others.
        int rotation = increment(led, leader) - 1;
        List<Integer> ring = new ArrayList<>();
        for (int step = 0; step < brokers.size() - 1; step++) {
            int distance = 1 + (rotation + step) % (brokers.size() - 1);
            ring.add(brokers.get((brokers.indexOf(leader) + distance) % brokers.size()));
        }
        List<Integer> replicas = new ArrayList<>(List.of(leader));
        while (replicas.size() < replicationFactor) {
            replicas.add(ring.stream()
                    .filter(broker -> !replicas.contains(broker))
                    .min(Comparator.<Integer>comparingInt(broker -> racks.neighbours(broker, replicas))
                            .thenComparing(fewest(heldOfTopic))
                            .thenComparing(fewest(held)))
                    .orElseThrow());
        }
        List<Integer> followers = replicas.subList(1, replicas.size());
        followers.sort(Comparator.comparingInt(ring::indexOf));
        followers.forEach(follower -> increment(heldOfTopic, follower));
        return replicas;
    }

    private static Comparator<Integer> fewest(Map<Integer, Integer> counts) {
        return Comparator.comparingInt(broker -> counts.getOrDefault(broker, 0));
    }

    private static int increment(Map<Integer, Integer> counts, int broker) {
        return counts.merge(broker, 1, Integer::sum);
    }
}
