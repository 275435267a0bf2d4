package io.tideline.coordinator.group.offsets;

import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.coordinator.runtime.FieldWriter;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** The record of a committed offset, in the format of Kafka's {@code OffsetCommitKey} and {@code OffsetCommitValue}. */
public final class OffsetRecord {
    private static final int KEY_TYPE = 1;
    private static final int OLD_KEY_TYPE = 0;
    private static final int ONLY_WITH_EXPIRY = 1;
    private static final int FIRST_WITH_LEADER_EPOCH = 3;
    private static final int NEWEST = 4;
    private static final int TOPIC_ID_TAG = 0;
    private static final int ABSENT = -1;

    private OffsetRecord() {}

    public static boolean hasKeyType(int type) {
        return type == KEY_TYPE || type == OLD_KEY_TYPE;
    }

    public static CoordinatorRecord of(String group, PartitionName partition, StoredOffset committed) {
        return new CoordinatorRecord(key(group, partition), value(committed).toBytes());
    }

    public static CoordinatorRecord deletionOf(String group, PartitionName partition) {
        return CoordinatorRecord.deletionOf(key(group, partition));
    }

    /**
     * @param key a reader placed just after the group id
     */
    public static PartitionName readPartition(FieldReader key) {
        return new PartitionName(key.string(), key.int32());
    }

    public static StoredOffset readValue(ByteBuffer bytes) {
        FieldReader value = FieldReader.value(bytes, NEWEST, NEWEST);
        long offset = value.int64();
        int leaderEpoch = value.version() >= FIRST_WITH_LEADER_EPOCH ? value.int32() : ABSENT;
        String metadata = value.string();
        long commitTimeMs = value.int64();
        long expiresMs = value.version() == ONLY_WITH_EXPIRY ? value.int64() : ABSENT;
        List<TopicId> topicId = new ArrayList<>(1);
        value.tags((tag, field) -> {
            if (tag == TOPIC_ID_TAG) {
                topicId.add(field.topicId());
            }
        });
        return new StoredOffset(
                offset,
                leaderEpoch < 0 ? OptionalInt.empty() : OptionalInt.of(leaderEpoch),
                metadata.isEmpty() ? "" : metadata,
                commitTimeMs,
                expiresMs == ABSENT ? OptionalLong.empty() : OptionalLong.of(expiresMs),
                topicId.isEmpty() ? null : topicId.get(0));
    }

    private static byte[] key(String group, PartitionName partition) {
        return FieldWriter.plain(KEY_TYPE)
                .string(group)
                .string(partition.topic())
                .int32(partition.partition())
                .toBytes();
    }

    private static FieldWriter value(StoredOffset committed) {
        if (committed.expiresMs().isPresent()) {
            return FieldWriter.plain(ONLY_WITH_EXPIRY)
                    .int64(committed.offset())
                    .string(committed.metadata())
                    .int64(committed.commitTimeMs())
                    .int64(committed.expiresMs().getAsLong());
        }
        FieldWriter value = FieldWriter.flexible(NEWEST)
                .int64(committed.offset())
                .int32(committed.leaderEpoch().orElse(ABSENT))
                .string(committed.metadata())
                .int64(committed.commitTimeMs());
        TopicId topicId = committed.topicId();
        return topicId == null ? value.noTags() : value.tag(TOPIC_ID_TAG, field -> field.topicId(topicId));
    }
}
