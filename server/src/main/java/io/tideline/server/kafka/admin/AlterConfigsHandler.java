package io.tideline.server.kafka.admin;

import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.settings.LiveSettingRules;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.AlterConfigsResponseData.AlterConfigsResourceResponse;

/** Handles AlterConfigs, which replaces all of a resource's settings. */
public record AlterConfigsHandler(ConnectionContext client) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        AlterConfigsRequestData request = call.read(AlterConfigsRequestData::new);
        var response = new AlterConfigsResponseData();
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

    private static ConfigEdits.Edit editFor(AlterConfigsResource asked) {
        ConfigEdits.requireDistinct(asked.configs(), AlterableConfig::name);
        Map<String, String> set = new HashMap<>();
        asked.configs()
                .forEach(config -> set.put(config.name(), ConfigEdits.requireValue(config.name(), config.value())));
        var resource = new ConfigResource(asked.resourceType(), asked.resourceName());
        SettingSet all = resource.type() == ConfigResource.TOPIC
                ? TopicSettings.SET
                : LiveSettingRules.of(resource.owner().type());
        return new ConfigEdits.Edit(set, all.all().stream().map(Setting::name).collect(Collectors.toSet()));
    }
}
