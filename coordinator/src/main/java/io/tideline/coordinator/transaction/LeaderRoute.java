package io.tideline.coordinator.transaction;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.internal.Envelope;
import io.tideline.replication.state.PartitionState;
import java.util.Optional;

/**
 * The path of a request from this broker to a partition's leader. When it changes, requests in flight are given up.
 *
 * @param via the broker to call, which is the leader unless the link to the leader is down
 * @param viaEpoch the broker epoch of {@code via}
 */
record LeaderRoute(int leader, int leaderEpoch, int via, long viaEpoch) {
    /** Returns the route, or empty while the partition has no live leader. */
    static Optional<LeaderRoute> to(PartitionState partition, int from, MetadataImage view) {
        if (partition.leader().isEmpty()) {
            return Optional.empty();
        }
        return view.registration(partition.leader().getAsInt()).map(leader -> {
            BrokerRegistration via = view.nextHop(from, leader);
            return new LeaderRoute(leader.id(), partition.leaderEpoch(), via.id(), via.epoch());
        });
    }

    BrokerRegistration nextHop(MetadataImage view) {
        return view.registration(via).orElseThrow();
    }

    Envelope envelope(MetadataImage view) {
        Envelope.Builder envelope = Envelope.newBuilder().setClusterId(view.clusterId());
        return (via == leader ? envelope : envelope.setRelayTo(leader)).build();
    }
}
