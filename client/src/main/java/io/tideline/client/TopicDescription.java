package io.tideline.client;

import io.tideline.v1.TopicMetadata;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A topic and its partitions, as they were when asked for. */
public final class TopicDescription {
    private final TopicMetadata topic;
    private final List<PartitionDescription> partitions;

    TopicDescription(TopicMetadata topic, Map<Integer, io.tideline.v1.PartitionOffsets> offsets) {
        this.topic = topic;
        this.partitions = topic.getPartitionsList().stream()
                .map(partition -> new PartitionDescription(partition, offsets.get(partition.getPartition())))
                .toList();
    }

    public String name() {
        return topic.getName();
    }

    /** The topic id, which distinguishes this topic from an earlier or later one of the same name. */
    public String id() {
        return topic.getId();
    }

    /** Whether a coordinator keeps its state here. Clients may only read such a topic. */
    public boolean isInternal() {
        return topic.getInternal();
    }

    /** The partitions, in order from 0. */
    public List<PartitionDescription> partitions() {
        return partitions;
    }

    /** The settings that this topic overrides, in name order. */
    public Map<String, String> settings() {
        return Collections.unmodifiableMap(new TreeMap<>(topic.getSettingsMap()));
    }

    @Override
    public String toString() {
        return name() + partitions;
    }
}
