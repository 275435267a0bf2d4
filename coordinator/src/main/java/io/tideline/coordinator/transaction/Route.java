package io.tideline.coordinator.transaction;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Registration;
import io.tideline.internal.Envelope;
import io.tideline.replication.state.PartitionState;
import java.util.Optional;

/**
 * The way from one broker to a partition's leader. A request that went another way is not worth waiting for.
 *
 * @param via the broker to call, which is the leader unless the link to that is cut
 * @param viaEpoch that broker's epoch
 */
record Route(int leader, int leaderEpoch, int via, long viaEpoch) {
    /** Empty while the partition has no live leader. */
    static Optional<Route> to(PartitionState partition, int from, ClusterView view) {
        if (partition.leader().isEmpty()) {
            return Optional.empty();
        }
        return view.registration(partition.leader().getAsInt()).map(leader -> {
            Registration via = view.nextHop(from, leader);
            return new Route(leader.id(), partition.leaderEpoch(), via.id(), via.epoch());
        });
    }

    Registration nextHop(ClusterView view) {
        return view.registration(via).orElseThrow();
    }

    Envelope envelope(ClusterView view) {
        Envelope.Builder envelope = Envelope.newBuilder().setClusterId(view.clusterId());
        return (via == leader ? envelope : envelope.setRelayTo(leader)).build();
    }
}
