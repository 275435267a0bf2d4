package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.loop.Reply;
import io.tideline.server.access.AuthorizationException;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.Duplicates;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.topic.ControllerRelay;
import io.tideline.server.topic.TopicOperations;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResult;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles DeleteTopics, which names each topic by name or by id. */
public record DeleteTopicsHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_DISABLED_CODE = 3;

    /** A topic to delete. A valid target has either a name or a nonzero id, but not both. */
    private record Target(@Nullable String name, Uuid id) {}

    @Override
    public void handle(KafkaRequest call) {
        DeleteTopicsRequestData request = call.read(DeleteTopicsRequestData::new);
        List<Target> targets = Stream.concat(
                        request.topicNames().stream().map(name -> new Target(name, Uuid.ZERO_UUID)),
                        request.topics().stream().map(topic -> new Target(topic.name(), topic.topicId())))
                .toList();
        Set<Target> repeated = new HashSet<>(Duplicates.among(targets, target -> target));
        Map<Target, Uuid> idsOfNames = new HashMap<>();
        var response = new DeleteTopicsResponseData();
        ChangeBatch changes = new ChangeBatch(call, response);
        ControllerRelay controller = client.controller().within(request.timeoutMs());
        Set<Target> distinct = new LinkedHashSet<>(targets);
        for (Target target : List.copyOf(distinct)) {
            // A topic that is given both by name and by id is refused, in one answer.
            Optional<TopicImage> alsoById = visibleTopic(target)
                    .filter(topic -> distinct.contains(new Target(null, TopicIds.toKafka(topic.id()))));
            alsoById.map(topic -> TopicIds.toKafka(topic.id())).ifPresent(id -> {
                distinct.remove(new Target(null, id));
                repeated.add(target);
                idsOfNames.put(target, id);
            });
        }
        for (Target target : distinct) {
            var result = new DeletableTopicResult()
                    .setName(target.name())
                    .setTopicId(idsOfNames.getOrDefault(target, target.id()));
            changes.add(
                    reply -> {
                        requireEnabled(call.version());
                        ChangeBatch.requireOnce(target, repeated);
                        delete(target, controller, result, reply);
                    },
                    view -> response.responses().add(result),
                    refusal -> response.responses()
                            .add(result.setErrorCode(refusal.asLookup().code()).setErrorMessage(refusal.getMessage())));
        }
        changes.run();
    }

    private void requireEnabled(int version) {
        if (!client.session().topics().isDeleteEnabled()) {
            throw new ApiError(
                    version < FIRST_WITH_DISABLED_CODE ? Errors.INVALID_REQUEST : Errors.TOPIC_DELETION_DISABLED,
                    TopicOperations.DELETE_DISABLED);
        }
    }

    /** The topic that a target without an id names, if this broker knows it and the client may. */
    private Optional<TopicImage> visibleTopic(Target target) {
        String name = target.name();
        return name != null
                        && target.id().equals(Uuid.ZERO_UUID)
                        && client.session().allows(AccessOperation.DESCRIBE, name)
                ? Optional.ofNullable(client.view().topics().get(name))
                : Optional.empty();
    }

    private void delete(
            Target target, ControllerRelay controller, DeletableTopicResult result, Reply<MetadataImage> reply) {
        String name = target.name();
        if ((name == null) == target.id().equals(Uuid.ZERO_UUID)) {
            throw new ApiError(Errors.INVALID_REQUEST, "Give either a topic's name or its id.");
        }
        if (name != null) {
            // Only the controller can tell which topic has the name by now, if any.
            visibleTopic(target).ifPresent(topic -> result.setTopicId(TopicIds.toKafka(topic.id())));
            controller.deleteTopic(name, reply);
            return;
        }
        TopicImage topic = client.topicWithId(target.id()).orElseThrow(() -> ApiError.unknownTopicId(target.id()));
        if (client.session().allows(AccessOperation.DESCRIBE, topic)) {
            result.setName(topic.name());
        } else {
            requireRightUnnamed(topic, target.id());
        }
        controller.deleteTopic(topic.name(), topic.id(), reply);
    }

    private void requireRightUnnamed(TopicImage topic, Uuid id) {
        try {
            client.session().findTopic(topic.name(), AccessOperation.DELETE);
        } catch (AuthorizationException denial) {
            throw ApiError.forbiddenTopicId(id);
        }
    }
}
