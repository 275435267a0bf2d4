package io.tideline.replication.state;

import io.tideline.log.config.LogConfig;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.util.Optional;

/** A partition that this broker holds a replica of. */
public record ReplicaAssignment(
        PartitionName name, TopicId topicId, PartitionState state, LogConfig config, Optional<TopicMirror> mirror) {
    /** Whether a mirror fills the log, whose start then follows the source's, and not retention. */
    public boolean isCopying() {
        return mirror.isPresent() && !mirror.get().promoted();
    }
}
