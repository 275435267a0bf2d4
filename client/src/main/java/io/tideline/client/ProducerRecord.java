package io.tideline.client;

import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A record to send. Each {@code with} method returns a changed copy. The arrays are read during {@link Producer#send},
 * and may be reused once it returns.
 */
public final class ProducerRecord {
    private final String topic;
    private final byte @Nullable [] key;
    private final byte @Nullable [] value;
    private List<Header> headers = List.of();
    private OptionalInt partition = OptionalInt.empty();
    private OptionalLong timestamp = OptionalLong.empty();

    private ProducerRecord(String topic, byte @Nullable [] key, byte @Nullable [] value) {
        this.topic = Objects.requireNonNull(topic, "topic");
        this.key = key;
        this.value = value;
    }

    /** A record with no key. It goes to whichever partition the producer is filling a batch for. */
    public static ProducerRecord of(String topic, byte @Nullable [] value) {
        return new ProducerRecord(topic, null, value);
    }

    /** Records with equal keys go to one partition: the one that Kafka's Java client would choose. */
    public static ProducerRecord of(String topic, byte @Nullable [] key, byte @Nullable [] value) {
        return new ProducerRecord(topic, key, value);
    }

    /** Returns a copy that goes to this partition, whatever its key. */
    public ProducerRecord withPartition(int partition) {
        if (partition < 0) {
            throw new IllegalArgumentException("Partitions count from 0, so there is no partition " + partition + ".");
        }
        ProducerRecord copy = copy();
        copy.partition = OptionalInt.of(partition);
        return copy;
    }

    /** Returns a copy with this timestamp, in milliseconds since 1970. The default is the time of the send. */
    public ProducerRecord withTimestamp(long timestamp) {
        if (timestamp < 0) {
            throw new IllegalArgumentException("A timestamp cannot be negative, as " + timestamp + " is.");
        }
        ProducerRecord copy = copy();
        copy.timestamp = OptionalLong.of(timestamp);
        return copy;
    }

    public ProducerRecord withHeaders(List<Header> headers) {
        ProducerRecord copy = copy();
        copy.headers = List.copyOf(headers);
        return copy;
    }

    private ProducerRecord copy() {
        ProducerRecord copy = new ProducerRecord(topic, key, value);
        copy.headers = headers;
        copy.partition = partition;
        copy.timestamp = timestamp;
        return copy;
    }

    public String topic() {
        return topic;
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

    public OptionalInt partition() {
        return partition;
    }

    public OptionalLong timestamp() {
        return timestamp;
    }
}
