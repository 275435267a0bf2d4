package io.tideline.coordinator.transaction;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Registration;
import io.tideline.internal.Envelope;
import io.tideline.replication.state.PartitionState;
import java.util.Optional;

/**
 * The path of a request from this broker to a partition's leader. When it changes, requests in flight are given up.
 *
 * @param via the broker to call, which is the leader unless the link to the leader is down
 * @param viaEpoch the broker epoch of {@code via}
 */
record Route(int leader, int leaderEpoch, int via, long viaEpoch) {
    /** Returns the route, or empty while the partition has no live leader. */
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
