package io.tideline.model;

/** A partition as clients name it. A topic that is deleted and created again has the same names but a new id. */
public record PartitionName(String topic, int partition) {
    /** Returns {@code topic-partition}, which is also the name of the partition's directory. */
    @Override
    public String toString() {
        return topic + "-" + partition;
    }
}
