package io.tideline.client;

import java.util.Objects;

/** One partition of a topic. Partitions count from 0. */
public record TopicPartition(String topic, int partition) {
    public TopicPartition {
        Objects.requireNonNull(topic, "topic");
        if (partition < 0) {
            throw new IllegalArgumentException("Partitions count from 0, so there is no partition " + partition + ".");
        }
    }

    @Override
    public String toString() {
        return topic + "-" + partition;
    }
}
