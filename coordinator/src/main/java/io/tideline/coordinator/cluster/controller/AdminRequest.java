package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.store.StoreWrite;
import java.util.List;

/**
 * A request to change the cluster's metadata. The controller calls it with each new {@link MetadataImage} until it has
 * nothing left to write, so it learns of its success from what is stored, and not from the response to a write.
 */
public sealed interface AdminRequest
        permits TopicRequest,
                ElectLeaders,
                ReassignPartitions,
                DecommissionBroker,
                ChangeAccess,
                AlterSettings,
                ClearDataLoss,
                CreateMirror,
                DeleteMirror,
                PromoteTopics,
                ValidateOnly {
    /**
     * Returns the writes that are still needed, which are none once the metadata shows the change.
     *
     * @param defaultMinInSync {@code min.insync.replicas} for a topic that does not set its own
     * @throws io.tideline.model.ApiException if the change cannot be made
     */
    List<StoreWrite> next(MetadataImage view, int defaultMinInSync);

    /** @param counts includes what earlier requests of the transaction have placed, and takes what this one places */
    default List<StoreWrite> next(MetadataImage view, int defaultMinInSync, ReplicaCounts counts) {
        return next(view, defaultMinInSync);
    }

    /** Roughly how much work {@link #next} may do, counted in the partitions that it places. It is at least 1. */
    default int cost() {
        return 1;
    }
}
