package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.replication.loop.Reply;
import io.tideline.server.access.Denial;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.translate.Repeats;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.Call;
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
public final class DeleteTopicsHandler implements Handler {
    /** A topic to delete. A valid target has either a name or a nonzero id, but not both. */
    private record Target(@Nullable String name, Uuid id) {}

    private final Client client;

    public DeleteTopicsHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
        DeleteTopicsRequestData request = call.read(DeleteTopicsRequestData::new);
        List<Target> targets = Stream.concat(
                        request.topicNames().stream().map(name -> new Target(name, Uuid.ZERO_UUID)),
                        request.topics().stream().map(topic -> new Target(topic.name(), topic.topicId())))
                .toList();
        Set<Target> repeated = Repeats.among(targets, target -> target);
        var response = new DeleteTopicsResponseData();
        Changes changes = new Changes(call, response);
        for (Target target : new LinkedHashSet<>(targets)) {
            var result = new DeletableTopicResult().setName(target.name()).setTopicId(target.id());
            changes.<ClusterView>add(
                    reply -> {
                        Changes.requireOnce(target, repeated);
                        delete(target, result, reply);
                    },
                    view -> response.responses().add(result),
                    refusal -> response.responses()
                            .add(result.setErrorCode(refusal.asLookup().code()).setErrorMessage(refusal.getMessage())));
        }
        changes.run();
    }

    private void delete(Target target, DeletableTopicResult result, Reply<ClusterView> reply) {
        String name = target.name();
        if ((name == null) == target.id().equals(Uuid.ZERO_UUID)) {
            throw new Refusal(Errors.INVALID_REQUEST, "Give either a topic's name or its id.");
        }
        Topic topic = name == null
                ? client.topicWithId(target.id()).orElseThrow(() -> Refusal.unknownTopicId(target.id()))
                : client.session().topic(name, Operation.DELETE);
        if (client.session().allows(Operation.DESCRIBE, topic)) {
            result.setName(topic.name()).setTopicId(TopicIds.toKafka(topic.id()));
        } else if (name == null) {
            requireRightUnnamed(topic, target.id());
        }
        client.session().topics().delete(topic, reply);
    }

    private void requireRightUnnamed(Topic topic, Uuid id) {
        try {
            client.session().findTopic(topic.name(), Operation.DELETE);
        } catch (Denial denial) {
            throw Refusal.forbiddenTopicId(id);
        }
    }
}
