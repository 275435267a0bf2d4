package io.tideline.coordinator.transaction;

import io.tideline.model.PartitionName;
import java.util.List;

/** The writer of a transaction's commit or abort markers to its partitions. Any thread may call it. */
public interface MarkerChannel {
    /**
     * A commit or abort, with all that its markers carry.
     *
     * @param producer the producer id, and the epoch that the markers carry
     * @param protocol under {@code V2} that epoch is one above the epoch of the transaction's writes
     * @param serial the decision's offset in the transaction log, by which a leader recognises a late duplicate marker
     * @param flush whether every in-sync replica must fsync each marker
     */
    record Decision(
            ProducerEpoch producer,
            boolean commit,
            TransactionVersion protocol,
            int coordinatorEpoch,
            long serial,
            boolean flush) {}

    interface Delivery {
        void cancel();
    }

    /**
     * Writes a marker to each partition, and retries until it is cancelled. {@code partitions} must not be empty.
     *
     * @param onDone runs on any thread, once each partition has committed the marker or has been deleted
     */
    Delivery write(Decision decision, List<PartitionName> partitions, Runnable onDone);
}
