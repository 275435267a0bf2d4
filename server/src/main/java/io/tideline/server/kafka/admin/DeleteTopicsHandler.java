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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResult;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles DeleteTopics, which names each topic by name or by id. */
public final class DeleteTopicsHandler implements ApiHandler {
    /** A topic to delete. A valid target has either a name or a nonzero id, but not both. */
    private record Target(@Nullable String name, Uuid id) {}

    private final ConnectionContext client;

    public DeleteTopicsHandler(ConnectionContext client) {
        this.client = client;
    }

    @Override
    public void handle(KafkaRequest call) {
        DeleteTopicsRequestData request = call.read(DeleteTopicsRequestData::new);
        List<Target> targets = Stream.concat(
                        request.topicNames().stream().map(name -> new Target(name, Uuid.ZERO_UUID)),
                        request.topics().stream().map(topic -> new Target(topic.name(), topic.topicId())))
                .toList();
        Set<Target> repeated = Duplicates.among(targets, target -> target);
        var response = new DeleteTopicsResponseData();
        SequentialChanges changes = new SequentialChanges(call, response);
        for (Target target : new LinkedHashSet<>(targets)) {
            var result = new DeletableTopicResult().setName(target.name()).setTopicId(target.id());
            changes.<MetadataImage>add(
                    reply -> {
                        SequentialChanges.requireOnce(target, repeated);
                        delete(target, result, reply);
                    },
                    view -> response.responses().add(result),
                    refusal -> response.responses()
                            .add(result.setErrorCode(refusal.asLookup().code()).setErrorMessage(refusal.getMessage())));
        }
        changes.run();
    }

    private void delete(Target target, DeletableTopicResult result, Reply<MetadataImage> reply) {
        String name = target.name();
        if ((name == null) == target.id().equals(Uuid.ZERO_UUID)) {
            throw new ApiError(Errors.INVALID_REQUEST, "Give either a topic's name or its id.");
        }
        TopicImage topic = name == null
                ? client.topicWithId(target.id()).orElseThrow(() -> ApiError.unknownTopicId(target.id()))
                : client.session().topic(name, AccessOperation.DELETE);
        if (client.session().allows(AccessOperation.DESCRIBE, topic)) {
            result.setName(topic.name()).setTopicId(TopicIds.toKafka(topic.id()));
        } else if (name == null) {
            requireRightUnnamed(topic, target.id());
        }
        client.session().topics().delete(topic, reply);
    }

    private void requireRightUnnamed(TopicImage topic, Uuid id) {
        try {
            client.session().findTopic(topic.name(), AccessOperation.DELETE);
        } catch (AuthorizationException denial) {
            throw ApiError.forbiddenTopicId(id);
        }
    }
}
