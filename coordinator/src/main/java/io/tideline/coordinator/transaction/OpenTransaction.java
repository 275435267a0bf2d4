package io.tideline.coordinator.transaction;

import io.tideline.internal.FindOwedRequest;
import io.tideline.model.PartitionName;

/**
 * A transaction that has no marker on a partition.
 *
 * @param producer the producer id, and the epoch of the transaction's writes
 */
public record OpenTransaction(ProducerEpoch producer, PartitionName partition) {
    public static OpenTransaction of(FindOwedRequest.Marker asked) {
        return new OpenTransaction(
                new ProducerEpoch(asked.getProducerId(), asked.getProducerEpoch()),
                new PartitionName(asked.getTopic(), asked.getPartition()));
    }

    FindOwedRequest.Marker.Builder toProto() {
        return FindOwedRequest.Marker.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setProducerId(producer.producerId())
                .setProducerEpoch(producer.epoch());
    }
}
