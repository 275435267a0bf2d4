package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.cluster.controller.AlterSettings;
import io.tideline.coordinator.cluster.controller.AlterTopic;
import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.loop.Reply;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.Duplicates;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The logic that AlterConfigs and IncrementalAlterConfigs share. Clients send them to any broker, so changes are
 * forwarded to the controller.
 */
record ConfigEdits(ConnectionContext client) {
    record Edit(Map<String, String> set, Set<String> unset) {}

    /** @param onRefused takes the error code and the message */
    record Item(ConfigResource resource, Supplier<Edit> edit, BiConsumer<Short, @Nullable String> onRefused) {}

    void applyAll(List<Item> items, boolean validateOnly, ChangeBatch changes) {
        Set<ConfigResource> repeated = Duplicates.among(items, Item::resource);
        for (Item item : items) {
            changes.add(
                    reply -> {
                        ChangeBatch.requireOnce(item.resource(), repeated);
                        apply(item.resource(), item.edit(), validateOnly, reply);
                    },
                    view -> {},
                    refusal -> item.onRefused().accept(refusal.asLookup().code(), refusal.getMessage()));
        }
        changes.run();
    }

    /** Answers the reply, or throws an {@link ApiError} or an {@link ApiException}. */
    private void apply(ConfigResource resource, Supplier<Edit> edit, boolean validateOnly, Reply<MetadataImage> reply) {
        switch (resource.type()) {
            case ConfigResource.TOPIC -> alterTopic(resource, edit, validateOnly, reply);
            case ConfigResource.BROKER_LOGGER -> {
                resource.requireBroker(client.session().brokerId());
                Edit wanted = edit.get();
                client.session().liveSettings().alterLogLevels(wanted.set(), wanted.unset(), validateOnly);
                reply.ok(client.view());
            }
            default -> {
                SettingsOwner owner = resource.owner();
                if (resource.type() == ConfigResource.BROKER && !owner.equals(SettingsOwner.ALL_BROKERS)) {
                    resource.requireBroker(client.session().brokerId());
                }
                Edit wanted = edit.get();
                client.controller()
                        .validateOnly(validateOnly)
                        .alterSettings(new AlterSettings(owner, wanted.set(), wanted.unset()), reply);
            }
        }
    }

    private void alterTopic(
            ConfigResource resource, Supplier<Edit> edit, boolean validateOnly, Reply<MetadataImage> reply) {
        if (resource.name().isEmpty()) {
            throw new ApiError(
                    Errors.INVALID_REQUEST, "Name the topic. The defaults of all topics are broker settings.");
        }
        Edit wanted = edit.get();
        var checked = new AlterTopic(resource.name(), wanted.set(), wanted.unset());
        if (validateOnly) {
            client.session().topic(checked.name(), AccessOperation.ALTER_CONFIGS);
            reply.ok(client.view());
        } else {
            Set<String> unset = TopicSettings.storableAt(client.view().level(), checked.unset());
            client.controller().alterTopic(checked.name(), checked.set(), unset, reply);
        }
    }

    static <T> void requireDistinct(Iterable<T> configs, Function<T, String> nameOf) {
        Set<String> repeated = Duplicates.among(configs, nameOf);
        if (!repeated.isEmpty()) {
            throw new ApiError(Errors.INVALID_REQUEST, "These settings are named more than once: " + repeated);
        }
    }

    static String requireValue(String name, @Nullable String value) {
        if (value == null) {
            throw new ApiError(Errors.INVALID_REQUEST, name + " has no value.");
        }
        return value;
    }
}
