package io.tideline.log.directory;

import io.tideline.log.format.Corruption;
import io.tideline.model.PartitionName;
import java.io.IOException;

/** Hears of trouble on whichever thread met it, which may hold a log's locks: hand the news over and return. */
public interface StorageListener {
    /** The partition's directory has failed. Its log refuses everything until the broker restarts. */
    default void onOffline(PartitionName partition, IOException cause) {}

    /** {@code Log.hasRoom} has changed. */
    default void onRoomChanged(PartitionName partition) {}

    /** {@code Log.corruption} has appeared, or moved to a lower offset. */
    default void onDamage(PartitionName partition, Corruption corruption) {}
}
