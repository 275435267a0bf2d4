package io.tideline.model;

/** A partition as clients name it. A topic that is deleted and created again has the same names but a new id. */
public record PartitionName(String topic, int partition) {
    /** Also the name of the partition's directory. */
    @Override
    public String toString() {
        return topic + "-" + partition;
    }
}
