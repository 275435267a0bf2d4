package io.tideline.log.directory;

import io.tideline.log.format.Corruption;
import io.tideline.model.PartitionName;
import java.io.IOException;

/** A listener for storage failures. It is called on any thread, perhaps under a log's locks, so it must not block. */
public interface StorageListener {
    /** The partition's directory has failed. Its log refuses everything until the broker restarts. */
    default void onOffline(PartitionName partition, IOException cause) {}

    /** {@code Log.hasRoom} has changed. */
    default void onRoomChanged(PartitionName partition) {}

    /** {@code Log.corruption} has appeared, or moved to a lower offset. */
    default void onDamage(PartitionName partition, Corruption corruption) {}
}
