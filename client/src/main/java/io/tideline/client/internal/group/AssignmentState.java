package io.tideline.client.internal.group;

import com.google.common.collect.Sets;
import io.tideline.model.PartitionName;
import io.tideline.v1.TopicPartitions;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A member's assignment from the coordinator, and how far the application has reconciled with it (KIP-848). */
final class AssignmentState {
    private record TopicIdPartition(PartitionName partition, String topicId) {}

    private Set<TopicIdPartition> assigned = Set.of();

    /** The partitions that the application has been given and has not released. */
    private final Set<TopicIdPartition> held = new LinkedHashSet<>();

    /** The partitions that were lost, and that the application still believes it owns. */
    private final Set<PartitionName> lost = new LinkedHashSet<>();

    /** Whether the application has the current assignment, which saves each poll from comparing the sets. */
    private boolean caughtUp = true;

    /** Records the coordinator's assignment, and returns whether it changed. */
    boolean assign(List<TopicPartitions> topics) {
        Set<TopicIdPartition> partitions = new LinkedHashSet<>();
        for (TopicPartitions topic : topics) {
            for (int partition : topic.getPartitionsList()) {
                partitions.add(
                        new TopicIdPartition(new PartitionName(topic.getTopic(), partition), topic.getTopicId()));
            }
        }
        boolean changed = !partitions.equals(assigned);
        assigned = partitions;
        caughtUp &= !changed;
        return changed;
    }

    void loseAll() {
        lost.addAll(partitionsOf(held));
        held.clear();
        assigned = Set.of();
        caughtUp = false;
    }

    /** The next rebalance step, if any. A revocation is repeated until it is {@linkplain #release released}. */
    @Nullable
    RebalanceStep next() {
        if (caughtUp) {
            return null;
        }
        if (!lost.isEmpty()) {
            var step = new RebalanceStep(RebalanceStep.Kind.LOST, new LinkedHashSet<>(lost));
            lost.clear();
            return step;
        }
        if (isRevoking()) {
            return new RebalanceStep(RebalanceStep.Kind.REVOKED, partitionsOf(Sets.difference(held, assigned)));
        }
        caughtUp = true;
        Set<PartitionName> added = partitionsOf(Sets.difference(assigned, held));
        held.addAll(assigned);
        return added.isEmpty() ? null : new RebalanceStep(RebalanceStep.Kind.ASSIGNED, added);
    }

    /** The rebalance step that takes every partition from the application. */
    @Nullable
    RebalanceStep last() {
        if (!lost.isEmpty()) {
            return next();
        }
        return held.isEmpty() ? null : new RebalanceStep(RebalanceStep.Kind.REVOKED, held());
    }

    void release(Set<PartitionName> partitions) {
        held.removeIf(each -> partitions.contains(each.partition));
        lost.removeAll(partitions);
    }

    boolean isRevoking() {
        return !assigned.containsAll(held);
    }

    Set<PartitionName> held() {
        return partitionsOf(held);
    }

    Map<String, String> heldTopicIds() {
        return held.stream()
                .collect(Collectors.toMap(each -> each.partition.topic(), TopicIdPartition::topicId, (id, same) -> id));
    }

    /**
     * The owned partitions for a heartbeat. Any revoked before the application saw them are left out, to move at once.
     */
    List<TopicPartitions> owned() {
        Map<String, TopicPartitions.Builder> byId = new LinkedHashMap<>();
        for (TopicIdPartition each : Sets.union(held, assigned)) {
            byId.computeIfAbsent(
                            each.topicId, id -> TopicPartitions.newBuilder().setTopicId(id))
                    .setTopic(each.partition.topic())
                    .addPartitions(each.partition.partition());
        }
        return byId.values().stream().map(TopicPartitions.Builder::build).toList();
    }

    private static Set<PartitionName> partitionsOf(Set<TopicIdPartition> partitions) {
        return partitions.stream()
                .map(TopicIdPartition::partition)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
