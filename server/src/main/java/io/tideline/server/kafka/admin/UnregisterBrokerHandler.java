package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;
import org.apache.kafka.common.message.UnregisterBrokerResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Handles UnregisterBroker, which decommissions a broker: it gets no new replicas, and is not listed once it is down. */
public record UnregisterBrokerHandler(ConnectionContext client) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        int broker = call.read(UnregisterBrokerRequestData::new).brokerId();
        var response = new UnregisterBrokerResponseData();
        var changes = new ChangeBatch(call, response);
        changes.add(
                reply -> {
                    client.require(AccessOperation.ALTER, AccessResource.CLUSTER);
                    MetadataImage view = client.view();
                    if (view.member(broker).isEmpty() || view.isRetired(broker)) {
                        throw new ApiError(
                                Errors.BROKER_ID_NOT_REGISTERED,
                                "Broker " + broker + " has never joined, or is decommissioned already.");
                    }
                    client.controller().retire(broker, reply);
                },
                after -> {},
                refusal -> response.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
        changes.run();
    }
}
