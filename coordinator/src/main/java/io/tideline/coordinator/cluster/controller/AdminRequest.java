package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import java.util.List;

/**
 * A change that someone asked for. It is shown one view after another until it has nothing left to write, so
 * it learns of its own success from the store and not from the reply to a write.
 */
public sealed interface AdminRequest
        permits CreateTopic,
                AlterTopic,
                AddPartitions,
                ElectLeaders,
                MoveReplicas,
                WithdrawBroker,
                DeleteTopic,
                ChangeAccess,
                ClearDataLoss,
                Rehearsal {
    /**
     * @param defaultMinInSync for a topic that does not set its own
     * @return nothing once the view shows the change
     * @throws io.tideline.model.Failure if the change cannot be made
     */
    List<Write> next(ClusterView view, int defaultMinInSync);
}
