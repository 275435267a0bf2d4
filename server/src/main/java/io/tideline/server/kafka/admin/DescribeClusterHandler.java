package io.tideline.server.kafka.admin;

import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.AuthorizedOperations;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeCluster (KIP-700), which lists the brokers and the controller. */
public final class DescribeClusterHandler implements ApiHandler {
    private static final byte BROKERS = 1;
    private static final byte CONTROLLERS = 2;

    private final ConnectionContext client;

    public DescribeClusterHandler(ConnectionContext client) {
        this.client = client;
    }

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
        if (request.includeClusterAuthorizedOperations()) {
            response.setClusterAuthorizedOperations(AuthorizedOperations.onCluster(client));
        }
        call.answer(response);
    }
}
