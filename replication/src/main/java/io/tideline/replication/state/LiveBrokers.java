package io.tideline.replication.state;

import java.util.Map;

/**
 * The live brokers, and this broker's own place among them.
 *
 * @param brokerEpoch this broker's current registration
 */
public record LiveBrokers(String clusterId, FeatureLevel level, long brokerEpoch, Map<Integer, Peer> peers) {
    public boolean mayJoinIsr(int broker, long epoch) {
        Peer peer = peers.get(broker);
        return peer != null && peer.epoch() == epoch && peer.mayJoinIsr();
    }

    public boolean isStopping(int broker) {
        Peer peer = peers.get(broker);
        return peer != null && !peer.mayJoinIsr();
    }
}
