package io.tideline.server.kafka.admin;

import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.settings.Setting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse;
import org.apache.kafka.common.protocol.Errors;

/** Handles IncrementalAlterConfigs (KIP-339), which changes some of a resource's settings. */
public record IncrementalAlterConfigsHandler(ConnectionContext client, ConfigDescriptions configs)
        implements ApiHandler {
    private static final byte SET = 0;
    private static final byte DELETE = 1;
    private static final byte APPEND = 2;
    private static final byte SUBTRACT = 3;

    @Override
    public void handle(KafkaRequest call) {
        IncrementalAlterConfigsRequestData request = call.read(IncrementalAlterConfigsRequestData::new);
        var response = new IncrementalAlterConfigsResponseData();
        List<ConfigEdits.Item> items = new ArrayList<>();
        for (AlterConfigsResource asked : request.resources()) {
            var result = new AlterConfigsResourceResponse()
                    .setResourceType(asked.resourceType())
                    .setResourceName(asked.resourceName())
                    .setErrorMessage(null);
            response.responses().add(result);
            items.add(new ConfigEdits.Item(
                    new ConfigResource(asked.resourceType(), asked.resourceName()),
                    () -> editFor(asked),
                    (code, message) -> result.setErrorCode(code).setErrorMessage(message)));
        }
        new ConfigEdits(client).applyAll(items, request.validateOnly(), new ChangeBatch(call, response));
    }

    private ConfigEdits.Edit editFor(AlterConfigsResource asked) {
        ConfigEdits.requireDistinct(asked.configs(), AlterableConfig::name);
        var edit = new ConfigEdits.Edit(new HashMap<>(), new HashSet<>());
        for (AlterableConfig config : asked.configs()) {
            switch (config.configOperation()) {
                case SET -> edit.set().put(config.name(), ConfigEdits.requireValue(config.name(), config.value()));
                case DELETE -> {
                    // As in Kafka, deleting a setting that does not exist succeeds.
                    if (asked.resourceType() != ConfigResource.TOPIC || TopicSettings.SET.has(config.name())) {
                        edit.unset().add(config.name());
                    }
                }
                case APPEND, SUBTRACT ->
                    edit.set()
                            .put(
                                    config.name(),
                                    editList(new ConfigResource(asked.resourceType(), asked.resourceName()), config));
                default ->
                    throw new ApiError(
                            Errors.INVALID_REQUEST, "There is no operation " + config.configOperation() + ".");
            }
        }
        return edit;
    }

    /**
     * Appends or subtracts. It starts from this broker's copy of the list, so one of two concurrent edits may be lost.
     */
    private String editList(ConfigResource resource, AlterableConfig config) {
        List<String> operands = itemsOf(ConfigEdits.requireValue(config.name(), config.value()));
        Set<String> items = new LinkedHashSet<>(itemsOf(configs.listIn(resource, config.name())));
        if (config.configOperation() == APPEND) {
            items.addAll(operands);
        } else {
            operands.forEach(items::remove);
        }
        return String.join(",", items);
    }

    private static List<String> itemsOf(String list) {
        return Setting.itemsOf(list, item -> item);
    }
}
