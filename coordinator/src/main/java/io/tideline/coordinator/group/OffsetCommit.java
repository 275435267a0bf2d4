package io.tideline.coordinator.group;

import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * One partition's offset in an OffsetCommit request.
 *
 * @param topicId present if the caller knows which topic of that name it has been reading
 * @param retentionMs overrides the broker's retention for this offset
 */
public record OffsetCommit(
        PartitionName partition,
        Optional<TopicId> topicId,
        long offset,
        OptionalInt leaderEpoch,
        String metadata,
        OptionalLong retentionMs) {
    public OffsetCommit(PartitionName partition, long offset, String metadata) {
        this(partition, Optional.empty(), offset, OptionalInt.empty(), metadata, OptionalLong.empty());
    }
}
