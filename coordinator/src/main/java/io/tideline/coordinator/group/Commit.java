package io.tideline.coordinator.group;

import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * One offset that a caller wants stored.
 *
 * @param topicId if the caller knows which topic of that name it has been reading
 * @param retentionMs instead of the broker's
 */
public record Commit(
        PartitionName partition,
        Optional<TopicId> topicId,
        long offset,
        OptionalInt leaderEpoch,
        String metadata,
        OptionalLong retentionMs) {
    public Commit(PartitionName partition, long offset, String metadata) {
        this(partition, Optional.empty(), offset, OptionalInt.empty(), metadata, OptionalLong.empty());
    }
}
