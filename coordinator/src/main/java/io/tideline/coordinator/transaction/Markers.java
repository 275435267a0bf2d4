package io.tideline.coordinator.transaction;

import io.tideline.model.PartitionName;
import java.util.List;

/** Gets a decision to the partitions. Any thread may call it. */
public interface Markers {
    /**
     * @param producer with the epoch that the markers carry
     * @param protocol under {@code V2} that epoch is above the one of the transaction's writes
     * @param serial the decision's offset in the coordinator's log, by which a leader knows a late copy of a marker
     * @param flush whether every in-sync replica must fsync each marker
     */
    record Decision(
            ProducerEpoch producer,
            boolean commit,
            Protocol protocol,
            int coordinatorEpoch,
            long serial,
            boolean flush) {}

    interface Delivery {
        void cancel();
    }

    /**
     * Keeps trying until it is cancelled. There must be a partition.
     *
     * @param onDone runs on any thread, once each partition has committed the marker or has been deleted
     */
    Delivery write(Decision decision, List<PartitionName> partitions, Runnable onDone);
}
