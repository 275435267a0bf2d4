package io.tideline.coordinator.cluster.image;

import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.TopicMirror;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A topic and the states of its partitions.
 *
 * @param version the version of the topic's own znode
 * @param settings only the topic's overrides
 */
public record TopicImage(
        String name,
        TopicId id,
        int version,
        Map<String, String> settings,
        List<PartitionState> partitions,
        Optional<TopicMirror> mirror) {
    public boolean hasPartition(int partition) {
        return partition >= 0 && partition < partitions.size();
    }

    /** Whether a mirror created the topic, and it has not been promoted. */
    public boolean isCopying() {
        return mirror.isPresent() && !mirror.get().promoted();
    }

    public PartitionName partitionName(int partition) {
        return new PartitionName(name, partition);
    }
}
