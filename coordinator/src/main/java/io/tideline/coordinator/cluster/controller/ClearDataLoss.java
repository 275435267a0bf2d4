package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.replication.state.PartitionState;
import java.util.ArrayList;
import java.util.List;

/** An operator's request to acknowledge the unclean elections so far, so that the cluster stops reporting them. */
public record ClearDataLoss() implements AdminRequest {
    @Override
    public List<Write> next(ClusterView view, int defaultMinInSync) {
        var standings = new BrokerStandings(view);
        List<Write> writes = new ArrayList<>();
        for (Topic topic : view.topics().values()) {
            for (int partition = 0; partition < topic.partitions().size(); partition++) {
                PartitionState state = topic.partitions().get(partition);
                if (state.unclearedLoss().isPresent()) {
                    var leadership = new Leadership(
                            state, standings, TopicSettings.minInSync(topic.settings(), defaultMinInSync));
                    leadership.clearLoss();
                    writes.add(new Write.Update(
                            Paths.partition(topic.id(), partition), Values.of(leadership.result()), state.version()));
                }
            }
        }
        return writes;
    }
}
