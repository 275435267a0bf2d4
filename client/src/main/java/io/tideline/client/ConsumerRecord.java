package io.tideline.client;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record that a {@link Consumer} has read. Its arrays belong to the caller. */
public final class ConsumerRecord {
    private final TopicPartition partition;
    private final BatchMetadata batch;
    private final long offset;
    private final long timestamp;
    private final byte @Nullable [] key;
    private final byte @Nullable [] value;
    private final List<Header> headers;

    ConsumerRecord(
            TopicPartition partition,
            BatchMetadata batch,
            long offset,
            long timestamp,
            byte @Nullable [] key,
            byte @Nullable [] value,
            List<Header> headers) {
        this.partition = partition;
        this.batch = batch;
        this.offset = offset;
        this.timestamp = timestamp;
        this.key = key;
        this.value = value;
        this.headers = headers;
    }

    public TopicPartition topicPartition() {
        return partition;
    }

    public String topic() {
        return partition.topic();
    }

    public int partition() {
        return partition.partition();
    }

    public long offset() {
        return offset;
    }

    /** The record's timestamp, in milliseconds since 1970. */
    public long timestamp() {
        return timestamp;
    }

    public byte @Nullable [] key() {
        return key;
    }

    public byte @Nullable [] value() {
        return value;
    }

    public List<Header> headers() {
        return headers;
    }

    public BatchMetadata batch() {
        return batch;
    }

    @Override
    public String toString() {
        return partition + "@" + offset;
    }
}
