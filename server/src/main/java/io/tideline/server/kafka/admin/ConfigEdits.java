package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.cluster.controller.AlterTopic;
import io.tideline.replication.loop.Reply;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.translate.Repeats;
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
final class ConfigEdits {
    record Edit(Map<String, String> set, Set<String> unset) {}

    /** @param onRefused takes the error code and the message */
    record Item(Resource resource, Supplier<Edit> edit, BiConsumer<Short, @Nullable String> onRefused) {}

    private final Client client;

    ConfigEdits(Client client) {
        this.client = client;
    }

    void applyAll(List<Item> items, boolean validateOnly, Changes changes) {
        Set<Resource> repeated = Repeats.among(items, Item::resource);
        for (Item item : items) {
            changes.<String>add(
                    reply -> {
                        Changes.requireOnce(item.resource(), repeated);
                        apply(item.resource(), item.edit(), validateOnly, reply);
                    },
                    topic -> {},
                    refusal -> item.onRefused().accept(refusal.asLookup().code(), refusal.getMessage()));
        }
        changes.run();
    }

    /** Answers the reply, or throws a {@link Refusal} or a {@link Failure}. */
    private void apply(Resource resource, Supplier<Edit> edit, boolean validateOnly, Reply<String> reply) {
        if (resource.type() != Resource.TOPIC) {
            throw resource.unsupported();
        }
        if (resource.name().isEmpty()) {
            throw new Refusal(
                    Errors.INVALID_REQUEST, "Name the topic. The defaults of all topics are broker settings.");
        }
        Edit wanted = edit.get();
        var checked = new AlterTopic(resource.name(), wanted.set(), wanted.unset());
        if (validateOnly) {
            reply.ok(client.session()
                    .topic(checked.name(), Operation.ALTER_CONFIGS)
                    .name());
        } else {
            client.session().controller().alterTopic(checked.name(), checked.set(), checked.unset(), reply);
        }
    }

    static <T> void requireDistinct(Iterable<T> configs, Function<T, String> nameOf) {
        Set<String> repeated = Repeats.among(configs, nameOf);
        if (!repeated.isEmpty()) {
            throw new Refusal(Errors.INVALID_REQUEST, "These settings are named more than once: " + repeated);
        }
    }

    static String requireValue(String name, @Nullable String value) {
        if (value == null) {
            throw new Refusal(Errors.INVALID_REQUEST, name + " has no value.");
        }
        return value;
    }
}
