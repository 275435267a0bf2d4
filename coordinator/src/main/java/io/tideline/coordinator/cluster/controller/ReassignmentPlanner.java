package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The planner of partition reassignments, which moves as few replicas as it can. Rack spread comes first, then an even
 * share of each topic, then of all topics together. It counts replicas and not their bytes, and takes reassignments in
 * progress as done. An instance makes one plan. That may take a while, so do not call it on an event loop.
 */
public final class ReassignmentPlanner {
    /** Counts of replicas or leaders by broker, for one topic and for all topics. */
    private record Counts(Map<Integer, Integer> ofTopic, Map<Integer, Integer> ofAll) {
        void add(int broker, int count) {
            ofTopic.merge(broker, count, Integer::sum);
            ofAll.merge(broker, count, Integer::sum);
        }

        Comparator<Integer> lightestFirst() {
            return Comparator.<Integer>comparingInt(broker -> ofTopic.getOrDefault(broker, 0))
                    .thenComparingInt(broker -> ofAll.getOrDefault(broker, 0));
        }

        /** Whether moving one evens out the topic, or else the total. Each such step gains, so planning terminates. */
        boolean isEvenedBy(int from, int to) {
            int gap = ofTopic.getOrDefault(from, 0) - ofTopic.getOrDefault(to, 0);
            return gap > 1 || (gap == 1 && ofAll.getOrDefault(from, 0) - ofAll.getOrDefault(to, 0) > 1);
        }
    }

    private final class Slot {
        final PartitionName name;
        final List<Integer> before;
        final List<Integer> replicas;
        final Counts held;
        final Counts led;

        Slot(PartitionName name, List<Integer> before, Counts held, Counts led) {
            this.name = name;
            this.before = before;
            this.replicas = new ArrayList<>(before);
            this.held = held;
            this.led = led;
            count(1);
        }

        void change(Runnable edit) {
            count(-1);
            edit.run();
            count(1);
        }

        void replace(int leaving, int coming) {
            change(() -> replicas.set(replicas.indexOf(leaving), coming));
        }

        List<Integer> without(int broker) {
            return replicas.stream().filter(other -> other != broker).toList();
        }

        /** @param beside the replicas that it would join */
        Optional<Integer> bestNewReplica(List<Integer> beside) {
            return open.stream().filter(broker -> !replicas.contains(broker)).min(bestBeside(beside));
        }

        Comparator<Integer> bestBeside(List<Integer> others) {
            return Comparator.<Integer>comparingInt(broker -> racks.neighbours(broker, others))
                    .thenComparing(held.lightestFirst());
        }

        private void count(int sign) {
            replicas.forEach(broker -> held.add(broker, sign));
            led.add(replicas.get(0), sign);
        }
    }

    private final List<Integer> open;
    private final Set<Integer> retired;
    private final Racks racks;
    private final List<Slot> slots = new ArrayList<>();

    /** @param open the brokers that may be given replicas */
    ReassignmentPlanner(Collection<TopicImage> topics, List<Integer> open, Set<Integer> retired, Racks racks) {
        this.open = new ArrayList<>(open);
        this.retired = retired;
        this.racks = racks;
        Map<Integer, Integer> heldOfAll = new HashMap<>();
        Map<Integer, Integer> ledOfAll = new HashMap<>();
        for (TopicImage topic : topics) {
            Counts held = new Counts(new HashMap<>(), heldOfAll);
            Counts led = new Counts(new HashMap<>(), ledOfAll);
            for (int partition = 0; partition < topic.partitions().size(); partition++) {
                slots.add(new Slot(
                        topic.partitionName(partition),
                        topic.partitions().get(partition).targetReplicas(),
                        held,
                        led));
            }
        }
    }

    public static ReassignmentPlanner of(MetadataImage view) {
        Set<Integer> retired =
                view.withdrawals().keySet().stream().filter(view::isRetired).collect(Collectors.toSet());
        return new ReassignmentPlanner(
                view.topics().values(), ReplicaPlacer.openBrokers(view), retired, Racks.in(view));
    }

    /**
     * Empties the decommissioned brokers and evens out the live ones. Replicas on a broker that is down stay there.
     *
     * @throws ApiException if too few brokers are left
     */
    public Map<PartitionName, List<Integer>> rebalance() {
        retired.stream().sorted().forEach(this::empty);
        repeat(this::improveReplicas);
        repeat(this::improveLeader);
        return changes();
    }

    /** @throws ApiException if too few brokers are left */
    public Map<PartitionName, List<Integer>> evacuate(int broker) {
        empty(broker);
        repeat(slot -> slot.before.contains(broker) && improveLeader(slot));
        return changes();
    }

    /** @throws ApiException if there are too few brokers */
    public Map<PartitionName, List<Integer>> replicate(String topic, int replicationFactor) {
        if (replicationFactor < 1) {
            throw refusal("The replication factor must be at least 1, but is " + replicationFactor + ".");
        }
        for (Slot slot : slots) {
            while (slot.name.topic().equals(topic) && slot.replicas.size() != replicationFactor) {
                if (slot.replicas.size() < replicationFactor) {
                    int coming = slot.bestNewReplica(slot.replicas).orElseThrow(() -> tooFew(slot, replicationFactor));
                    slot.change(() -> slot.replicas.add(coming));
                } else {
                    Integer leaving = leastWanted(slot);
                    slot.change(() -> slot.replicas.remove(leaving));
                }
            }
        }
        return changes();
    }

    /** The replica to remove: one that is down if there is any, and the preferred leader only if it is down. */
    private Integer leastWanted(Slot slot) {
        return slot.replicas.stream()
                .max(Comparator.<Integer, Boolean>comparing(broker -> !open.contains(broker))
                        .thenComparing(broker -> !broker.equals(slot.replicas.get(0)))
                        .thenComparing(slot.bestBeside(slot.replicas)))
                .orElseThrow();
    }

    private void empty(int broker) {
        open.remove(Integer.valueOf(broker));
        for (Slot slot : slots) {
            if (slot.replicas.contains(broker)) {
                slot.replace(
                        broker,
                        slot.bestNewReplica(slot.without(broker))
                                .orElseThrow(() -> tooFew(slot, slot.replicas.size())));
            }
        }
    }

    /** Repeats passes of one step per partition until none helps, so that the moves come from many partitions. */
    private void repeat(Predicate<Slot> step) {
        for (boolean improved = true; improved; ) {
            improved = false;
            for (Slot slot : slots) {
                improved |= step.test(slot);
            }
        }
    }

    private boolean improveReplicas(Slot slot) {
        List<Integer> worstFirst = slot.replicas.stream()
                .filter(open::contains)
                .sorted(slot.bestBeside(slot.replicas).reversed())
                .toList();
        for (int leaving : worstFirst) {
            List<Integer> others = slot.without(leaving);
            Optional<Integer> coming = slot.bestNewReplica(others).filter(candidate -> {
                int spreadGained = racks.neighbours(leaving, others) - racks.neighbours(candidate, others);
                return spreadGained > 0 || (spreadGained == 0 && slot.held.isEvenedBy(leaving, candidate));
            });
            if (coming.isPresent()) {
                slot.replace(leaving, coming.get());
                return true;
            }
        }
        return false;
    }

    private boolean improveLeader(Slot slot) {
        int first = slot.replicas.get(0);
        Optional<Integer> better = slot.replicas.stream()
                .filter(open::contains)
                .min(slot.led.lightestFirst())
                .filter(broker -> open.contains(first) && slot.led.isEvenedBy(first, broker));
        better.ifPresent(broker -> slot.change(() -> {
            slot.replicas.remove(broker);
            slot.replicas.add(0, broker);
        }));
        return better.isPresent();
    }

    private Map<PartitionName, List<Integer>> changes() {
        Map<PartitionName, List<Integer>> targets = new LinkedHashMap<>();
        slots.stream()
                .filter(slot -> !slot.replicas.equals(slot.before))
                .forEach(slot -> targets.put(slot.name, List.copyOf(slot.replicas)));
        return targets;
    }

    private ApiException tooFew(Slot slot, int replicationFactor) {
        return refusal(
                "%s needs %d replicas, but only brokers %s can take one. Add a broker, or lower the topic's replication factor."
                        .formatted(slot.name, replicationFactor, open));
    }

    private static ApiException refusal(String reason) {
        return new ApiException(ErrorCode.INVALID_REPLICATION_FACTOR, reason);
    }
}
