package io.tideline.client;

import io.tideline.model.PartitionName;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Conversions between the public {@link TopicPartition} and the internal {@link PartitionName}. */
final class PartitionNames {
    private PartitionNames() {}

    static PartitionName nameOf(TopicPartition partition) {
        return new PartitionName(partition.topic(), partition.partition());
    }

    static List<PartitionName> namesOf(Collection<TopicPartition> partitions) {
        return partitions.stream().map(PartitionNames::nameOf).toList();
    }

    static Map<PartitionName, Long> byName(Map<TopicPartition, Long> values) {
        return values.entrySet().stream()
                .collect(Collectors.toUnmodifiableMap(entry -> nameOf(entry.getKey()), Map.Entry::getValue));
    }

    static TopicPartition partitionOf(PartitionName name) {
        return new TopicPartition(name.topic(), name.partition());
    }

    static Set<TopicPartition> partitionsOf(Collection<PartitionName> names) {
        return names.stream().map(PartitionNames::partitionOf).collect(Collectors.toUnmodifiableSet());
    }

    static Map<TopicPartition, Long> byPartition(Map<PartitionName, Long> values) {
        return values.entrySet().stream()
                .collect(Collectors.toUnmodifiableMap(entry -> partitionOf(entry.getKey()), Map.Entry::getValue));
    }
}
