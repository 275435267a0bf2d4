package io.tideline.coordinator.group.assign;

import io.tideline.model.TopicId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A partition named by topic id, so that it differs from that of a recreated topic. */
public record TopicIdPartition(TopicId topic, int partition) implements Comparable<TopicIdPartition> {
    /** Groups partitions by topic, keeping their order. */
    public static Map<TopicId, List<TopicIdPartition>> byTopic(Collection<TopicIdPartition> partitions) {
        return partitions.stream()
                .collect(Collectors.groupingBy(TopicIdPartition::topic, LinkedHashMap::new, Collectors.toList()));
    }

    @Override
    public int compareTo(TopicIdPartition other) {
        int order = Long.compare(topic.high(), other.topic.high());
        order = order != 0 ? order : Long.compare(topic.low(), other.topic.low());
        return order != 0 ? order : Integer.compare(partition, other.partition);
    }
}
