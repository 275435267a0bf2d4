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
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The record of a committed offset, in the format of Kafka's {@code OffsetCommitKey} and {@code OffsetCommitValue}. */
public final class OffsetRecord {
    private static final int KEY_TYPE = 1;
    private static final int OLD_KEY_TYPE = 0;
    private static final int ONLY_WITH_EXPIRY = 1;
    private static final int FIRST_WITH_LEADER_EPOCH = 3;
    private static final int NEWEST = 4;
    private static final int TOPIC_ID_TAG = 0;
    /** This tag is Tideline's own, far above Kafka's, whose tools skip a tag that they do not know. */
    private static final int SOURCE_MARK_TAG = 10_000;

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
        long[] expiresMs = {value.version() == ONLY_WITH_EXPIRY ? value.int64() : ABSENT};
        List<TopicId> topicId = new ArrayList<>(1);
        List<SourceMark> mark = new ArrayList<>(1);
        value.tags((tag, field) -> {
            if (tag == TOPIC_ID_TAG) {
                topicId.add(field.topicId());
            } else if (tag == SOURCE_MARK_TAG) {
                mark.add(new SourceMark(field.int64(), field.int8() != 0));
                expiresMs[0] = field.int64();
            }
        });
        return new StoredOffset(
                offset,
                leaderEpoch < 0 ? OptionalInt.empty() : OptionalInt.of(leaderEpoch),
                metadata.isEmpty() ? "" : metadata,
                commitTimeMs,
                expiresMs[0] == ABSENT ? OptionalLong.empty() : OptionalLong.of(expiresMs[0]),
                topicId.isEmpty() ? null : topicId.get(0),
                mark.isEmpty() ? null : mark.get(0));
    }

    private static byte[] key(String group, PartitionName partition) {
        return FieldWriter.plain(KEY_TYPE)
                .string(group)
                .string(partition.topic())
                .int32(partition.partition())
                .toBytes();
    }

    private static FieldWriter value(StoredOffset committed) {
        SourceMark mark = committed.sourceMark();
        // The only version with an expiry has no tags, so a marked offset keeps its expiry in the mark's tag.
        if (committed.expiresMs().isPresent() && mark == null) {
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
        SortedMap<Integer, Consumer<FieldWriter>> tags = new TreeMap<>();
        if (topicId != null) {
            tags.put(TOPIC_ID_TAG, field -> field.topicId(topicId));
        }
        if (mark != null) {
            tags.put(
                    SOURCE_MARK_TAG,
                    field -> field.int64(mark.fingerprint())
                            .int8(mark.deferred() ? 1 : 0)
                            .int64(committed.expiresMs().orElse(ABSENT)));
        }
        return value.tags(tags);
    }
}
