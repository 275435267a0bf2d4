package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsSynonym;

/** Handles DescribeConfigs, for topics, this broker and its loggers, groups and client metrics. */
public record DescribeConfigsHandler(ConfigDescriptions configs) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        DescribeConfigsRequestData request = call.read(DescribeConfigsRequestData::new);
        var response = new DescribeConfigsResponseData();
        // Each resource is described once, or a small request could ask for a huge response.
        Set<ConfigResource> answered = new HashSet<>();
        for (DescribeConfigsResource asked : request.resources()) {
            ConfigResource resource = new ConfigResource(asked.resourceType(), asked.resourceName());
            if (!answered.add(resource)) {
                continue;
            }
            var result =
                    new DescribeConfigsResult().setResourceType(resource.type()).setResourceName(resource.name());
            response.results().add(result);
            List<String> keys = Objects.requireNonNullElse(asked.configurationKeys(), List.of());
            ApiError.attempt(() -> result.setConfigs(configs.of(resource, AccessOperation.DESCRIBE_CONFIGS).stream()
                            .filter(config -> keys.isEmpty()
                                    || keys.contains(config.setting().name()))
                            .map(config -> describe(config, request)
                                    .setReadOnly(
                                            resource.isReadOnly(config.setting().name())))
                            .toList()))
                    .ifPresent(refusal -> result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
        }
        call.answer(response);
    }

    private DescribeConfigsResourceResult describe(
            ConfigDescriptions.Config config, DescribeConfigsRequestData request) {
        var described = new DescribeConfigsResourceResult()
                .setName(config.setting().name())
                .setValue(config.value())
                .setIsSensitive(config.setting().isSecret())
                .setConfigSource(config.source().id)
                .setConfigType(configs.typeOf(config))
                .setDocumentation(
                        request.includeDocumentation() ? config.setting().doc() : null);
        if (request.includeSynonyms()) {
            described.setSynonyms(config.synonyms().stream()
                    .map(synonym -> new DescribeConfigsSynonym()
                            .setName(synonym.setting().name())
                            .setValue(synonym.value())
                            .setSource(synonym.source().id))
                    .toList());
        }
        return described;
    }
}
