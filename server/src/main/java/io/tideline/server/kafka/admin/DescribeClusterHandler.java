package io.tideline.server.kafka.admin;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.model.Address;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.AuthorizedOperations;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeCluster (KIP-700), which lists the brokers and the controller. */
public record DescribeClusterHandler(ConnectionContext client) implements ApiHandler {
    private static final byte BROKERS = 1;
    private static final byte CONTROLLERS = 2;

    @Override
    public void handle(KafkaRequest call) {
        DescribeClusterRequestData request = call.read(DescribeClusterRequestData::new);
        var response = new DescribeClusterResponseData();
        if (request.endpointType() != BROKERS) {
            Errors error = request.endpointType() == CONTROLLERS
                    ? Errors.MISMATCHED_ENDPOINT_TYPE
                    : Errors.UNSUPPORTED_ENDPOINT_TYPE;
            call.answer(response.setErrorCode(error.code())
                    .setErrorMessage("This cluster has only brokers' endpoints. Use bootstrap.servers."));
            return;
        }
        BrokerEndpoints endpoints = new BrokerEndpoints(client);
        response.setClusterId(endpoints.view().clusterId()).setControllerId(endpoints.controllerId());
        endpoints
                .brokers()
                .forEach((id, address) -> response.brokers()
                        .add(new DescribeClusterBroker()
                                .setBrokerId(id)
                                .setRack(endpoints.rackOf(id))
                                .setHost(address.host())
                                .setPort(address.port())));
        if (request.includeFencedBrokers()) {
            addFenced(endpoints, response);
        }
        if (request.includeClusterAuthorizedOperations()) {
            response.setClusterAuthorizedOperations(AuthorizedOperations.onCluster(client));
        }
        call.answer(response);
    }

    /** Lists the brokers that are down as fenced (KIP-1073), except those that are decommissioned. */
    private void addFenced(BrokerEndpoints endpoints, DescribeClusterResponseData response) {
        MetadataImage view = endpoints.view();
        view.members().forEach((id, member) -> {
            Address address = member.value().listeners().get(client.security().listener());
            if (address != null && !endpoints.brokers().containsKey(id) && !view.isRetired(id)) {
                response.brokers()
                        .add(new DescribeClusterBroker()
                                .setBrokerId(id)
                                .setRack(member.value().rack().orElse(null))
                                .setHost(address.host())
                                .setPort(address.port())
                                .setIsFenced(true));
            }
        });
    }
}
