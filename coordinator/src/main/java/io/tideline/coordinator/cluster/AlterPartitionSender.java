package io.tideline.coordinator.cluster;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.internal.ProposeRequest;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.StateProposal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The sender of this broker's AlterPartition requests to the controller, in batches. Replicas retry lost ones. */
public final class AlterPartitionSender {
    public interface Network {
        /** Returns at once. Nobody is told whether the request arrived. */
        void send(BrokerRegistration to, ProposeRequest request);
    }

    private record Route(
            BrokerRegistration controller, BrokerRegistration nextHop, String clusterId, long brokerEpoch) {}

    private final int brokerId;
    private final Network network;
    private final CoalescedTask send;

    // The fields below are guarded by this object's lock.
    private final Map<PartitionName, StateProposal> unsent = new LinkedHashMap<>();
    private Optional<Route> route = Optional.empty();

    public AlterPartitionSender(int brokerId, Network network, Loop loop) {
        this.brokerId = brokerId;
        this.network = network;
        this.send = new CoalescedTask(loop, this::send);
    }

    public synchronized void onView(MetadataImage view, long brokerEpoch) {
        // A leader cut off from the controller alone must still be able to drop that broker from its ISRs.
        route = view.controller()
                .map(controller ->
                        new Route(controller, view.nextHop(brokerId, controller), view.clusterId(), brokerEpoch));
        if (!unsent.isEmpty()) {
            send.request();
        }
    }

    public synchronized void propose(StateProposal proposal) {
        unsent.put(proposal.partition(), proposal);
        send.request();
    }

    /** Forwards the request of a broker that cannot reach the controller. */
    public synchronized void relay(ProposeRequest request) {
        route.ifPresent(to ->
                network.send(to.controller(), request.toBuilder().clearRelay().build()));
    }

    private void send() {
        ProposeRequest.Builder request = ProposeRequest.newBuilder();
        Route to;
        synchronized (this) {
            if (route.isEmpty() || unsent.isEmpty()) {
                return;
            }
            to = route.get();
            unsent.values().forEach(proposal -> request.addProposals(ProposalCodec.encode(proposal)));
            unsent.clear();
        }
        network.send(
                to.nextHop(),
                request.setClusterId(to.clusterId())
                        .setBrokerId(brokerId)
                        .setBrokerEpoch(to.brokerEpoch())
                        .setRelay(!to.nextHop().equals(to.controller()))
                        .build());
    }
}
