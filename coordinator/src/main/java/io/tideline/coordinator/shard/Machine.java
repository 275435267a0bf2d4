package io.tideline.coordinator.shard;

import io.tideline.model.Failure;

/**
 * One partition's share of a coordinator. It lives on that partition's loop, and has no clock or I/O but its journal.
 *
 * <p>What must outlast it changes only in {@link #apply} and {@link #onTransactionEnd}, which see the same records in
 * the same order whether they are being replayed or have just been written.
 */
public interface Machine {
    /**
     * Must not append. Compaction may have removed any earlier record that a later one of the same key replaced.
     *
     * @throws RuntimeException if the record cannot be understood, which takes the shard out of service
     */
    void apply(Entry entry);

    /** A marker has decided the entries of this producer's transaction. Must not append. */
    default void onTransactionEnd(long producerId, boolean committed) {}

    /** The log has been replayed and is committed. Time to set timers, and to finish what a predecessor began. */
    void start();

    /** Answer whatever is parked. The journal takes nothing more, and its timers stay silent. */
    void stop(Failure reason);
}
