package io.tideline.coordinator.group.offsets;

import io.tideline.model.TopicId;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A group's committed offset for one partition.
 *
 * @param offset the next offset to read
 * @param expiresMs set only by old Kafka clients, which choose their own retention
 * @param topicId the id of the topic that had the name at the time. Older versions of the record have none.
 * @param sourceMark set only while a mirror copies the topic
 */
public record StoredOffset(
        long offset,
        OptionalInt leaderEpoch,
        String metadata,
        long commitTimeMs,
        OptionalLong expiresMs,
        @Nullable TopicId topicId,
        @Nullable SourceMark sourceMark) {
    public StoredOffset with(SourceMark mark) {
        return new StoredOffset(offset, leaderEpoch, metadata, commitTimeMs, expiresMs, topicId, mark);
    }
}
