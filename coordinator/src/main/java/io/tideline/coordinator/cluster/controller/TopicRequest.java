package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.store.StoreWrite;
import java.util.List;

/** A request that reads and writes only one topic, so that it can share a transaction with those for other topics. */
public sealed interface TopicRequest extends AdminRequest
        permits CreateTopic, AlterTopic, AddPartitions, DeleteTopic, MirrorTopic {
    String name();

    @Override
    List<StoreWrite> next(MetadataImage view, int defaultMinInSync, ReplicaCounts counts);

    @Override
    default List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        return next(view, defaultMinInSync, ReplicaCounts.of(view.topics().values()));
    }
}
