package io.tideline.client;

import io.tideline.model.PartitionName;
import java.util.OptionalLong;

/** The partition, offset and timestamp with which a record was stored. */
public final class RecordMetadata {
    private final PartitionName partition;
    private final long offset;
    private final long timestamp;

    /** @param offset negative if the broker was not asked for it */
    RecordMetadata(PartitionName partition, long offset, long timestamp) {
        this.partition = partition;
        this.offset = offset;
        this.timestamp = timestamp;
    }

    public String topic() {
        return partition.topic();
    }

    public int partition() {
        return partition.partition();
    }

    /** The record's offset. Empty only with {@code acks=0}. */
    public OptionalLong offset() {
        return offset < 0 ? OptionalLong.empty() : OptionalLong.of(offset);
    }

    /** In milliseconds since 1970: the record's own, or the broker's on a {@code LogAppendTime} topic. */
    public long timestamp() {
        return timestamp;
    }

    @Override
    public String toString() {
        return offset < 0 ? partition.toString() : partition + "@" + offset;
    }
}
