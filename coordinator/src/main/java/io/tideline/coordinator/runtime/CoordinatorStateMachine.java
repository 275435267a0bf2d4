package io.tideline.coordinator.runtime;

import io.tideline.model.ApiException;

/**
 * A coordinator's state machine for one partition of its internal topic, like Kafka's {@code CoordinatorShard}. It runs
 * on that partition's loop, and has no clock or I/O but its {@link CoordinatorLog}.
 *
 * <p>Its durable state changes only in {@link #apply} and {@link #onTransactionEnd}, which see the same records in the
 * same order whether they are being replayed or have just been written.
 */
public interface CoordinatorStateMachine {
    /**
     * Applies one record, and must not append. Compaction may have removed any earlier record of the same key.
     *
     * @throws RuntimeException if the record cannot be understood, which takes the coordinator out of service
     */
    void apply(ReplayedRecord entry);

    /** Applies the marker that commits or aborts this producer's transactional records. Must not append. */
    default void onTransactionEnd(long producerId, boolean committed) {}

    /** Called once the log is replayed and committed, to set timers and finish what an earlier coordinator began. */
    void start();

    /** Fails every request that still waits. From now on appends are refused, and timers do not fire. */
    void stop(ApiException reason);
}
