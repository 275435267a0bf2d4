package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.replication.state.PartitionState;
import java.util.ArrayList;
import java.util.List;

/** An operator's request to acknowledge the unclean elections so far, so that the cluster stops reporting them. */
public record ClearDataLoss() implements AdminRequest {
    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        var availabilities = new BrokerAvailabilities(view);
        List<StoreWrite> writes = new ArrayList<>();
        for (TopicImage topic : view.topics().values()) {
            for (int partition = 0; partition < topic.partitions().size(); partition++) {
                PartitionState state = topic.partitions().get(partition);
                if (state.unclearedLoss().isPresent()) {
                    var leadership = new PartitionChangeBuilder(
                            state, availabilities, TopicSettings.minInSync(topic.settings(), defaultMinInSync));
                    leadership.clearLoss();
                    writes.add(new StoreWrite.Update(
                            ZnodePaths.partition(topic.id(), partition),
                            ZnodeValues.of(leadership.result()),
                            state.version()));
                }
            }
        }
        return writes;
    }
}
