package io.tideline.server.kafka.admin;

import io.tideline.coordinator.cluster.image.LiveSettings;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListConfigResourcesResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Handles ListConfigResources (KIP-1142). Groups and client metrics subscriptions are listed if they have settings. */
public record ListConfigResourcesHandler(ClientSession session) implements ApiHandler {
    private static final List<Byte> ALL_TYPES = List.of(
            ConfigResource.GROUP,
            ConfigResource.CLIENT_METRICS,
            ConfigResource.BROKER_LOGGER,
            ConfigResource.BROKER,
            ConfigResource.TOPIC);

    @Override
    public void handle(KafkaRequest call) {
        ListConfigResourcesRequestData request = call.read(ListConfigResourcesRequestData::new);
        // Version 0 is from when the API listed nothing but client metrics.
        List<Byte> types = call.version() == 0 ? List.of(ConfigResource.CLIENT_METRICS) : request.resourceTypes();
        var response = new ListConfigResourcesResponseData();
        ApiError.attempt(() -> response.setConfigResources(list(types.isEmpty() ? ALL_TYPES : types)))
                .ifPresent(refusal -> response.setErrorCode(refusal.code()));
        call.answer(response);
    }

    private List<ListConfigResourcesResponseData.ConfigResource> list(List<Byte> types) {
        LiveSettings live = session.liveSettings().all();
        if (!ALL_TYPES.containsAll(types)) {
            throw new ApiError(Errors.UNSUPPORTED_VERSION, "The request names an unknown type of resource.");
        }
        return ALL_TYPES.stream()
                .filter(types::contains)
                .flatMap(type -> namesOf(type, live)
                        .map(name -> new ListConfigResourcesResponseData.ConfigResource()
                                .setResourceType(type)
                                .setResourceName(name)))
                .toList();
    }

    private Stream<String> namesOf(byte type, LiveSettings live) {
        return switch (type) {
            case ConfigResource.TOPIC -> session.view().topics().keySet().stream();
            case ConfigResource.BROKER, ConfigResource.BROKER_LOGGER ->
                session.view().liveBrokers().stream().map(broker -> Integer.toString(broker.id()));
            default ->
                live.byOwner().keySet().stream()
                        .filter(owner -> owner.equals(new ConfigResource(type, owner.name()).owner()))
                        .map(SettingsOwner::name);
        };
    }
}
