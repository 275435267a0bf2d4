package io.tideline.server.kafka.admin;

import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Permissions;
import io.tideline.server.kafka.wire.Call;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeCluster (KIP-700), which lists the brokers and the controller. */
public final class DescribeClusterHandler implements Handler {
    private static final byte BROKERS = 1;
    private static final byte CONTROLLERS = 2;

    private final Client client;

    public DescribeClusterHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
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
        Directory directory = new Directory(client);
        response.setClusterId(directory.view().clusterId()).setControllerId(directory.controllerId());
        directory
                .brokers()
                .forEach((id, address) -> response.brokers()
                        .add(new DescribeClusterBroker()
                                .setBrokerId(id)
                                .setRack(directory.rackOf(id))
                                .setHost(address.host())
                                .setPort(address.port())));
        if (request.includeClusterAuthorizedOperations()) {
            response.setClusterAuthorizedOperations(Permissions.onCluster(client));
        }
        call.answer(response);
    }
}
