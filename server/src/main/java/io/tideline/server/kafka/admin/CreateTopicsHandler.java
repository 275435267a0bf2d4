package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.cluster.controller.CreateTopic;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.Duplicates;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.topic.ControllerRelay;
import io.tideline.server.topic.TopicOperations;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicConfigs;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.protocol.Errors;

/** Handles CreateTopics, with automatic or manual replica assignment. */
public record CreateTopicsHandler(ConnectionContext client, ConfigDescriptions configs) implements ApiHandler {
    private static final int UNSET = -1;

    /** What the configs of a new topic depend on. */
    private record Shape(Map<String, String> overrides, int replicationFactor) {}

    @Override
    public void handle(KafkaRequest call) {
        CreateTopicsRequestData request = call.read(CreateTopicsRequestData::new);
        ControllerRelay controller =
                client.controller().within(request.timeoutMs()).validateOnly(request.validateOnly());
        Map<Shape, List<CreatableTopicConfigs>> described = new HashMap<>();
        var response = new CreateTopicsResponseData();
        ChangeBatch changes = new ChangeBatch(call, response);
        Set<String> repeated = Duplicates.among(request.topics(), CreatableTopic::name);
        for (CreatableTopic asked : request.topics()) {
            if (response.topics().find(asked.name()) != null) {
                continue;
            }
            var result = new CreatableTopicResult().setName(asked.name()).setErrorMessage(null);
            response.topics().add(result);
            changes.add(
                    reply -> {
                        ChangeBatch.requireOnce(asked.name(), repeated);
                        controller.createTopic(toNewTopic(asked), reply);
                    },
                    view -> describe(toNewTopic(asked), view, request.validateOnly(), described, result),
                    refusal -> result.setErrorCode(ChangeBatch.codeFor(
                                    refusal, !asked.assignments().isEmpty()))
                            .setErrorMessage(refusal.getMessage()));
        }
        changes.run();
    }

    /** @param described the configs that each shape gives. Most topics of a request have the same. */
    private void describe(
            TopicOperations.NewTopic topic,
            MetadataImage view,
            boolean dryRun,
            Map<Shape, List<CreatableTopicConfigs>> described,
            CreatableTopicResult result) {
        Optional<TopicImage> created = Optional.ofNullable(view.topics().get(topic.name()));
        result.setTopicId(
                dryRun
                        ? Uuid.randomUuid()
                        : created.map(image -> TopicIds.toKafka(image.id())).orElse(Uuid.ZERO_UUID));
        if (!client.session().allows(AccessOperation.DESCRIBE_CONFIGS, topic.name())) {
            result.setTopicConfigErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code());
            return;
        }
        int partitions = created.map(image -> image.partitions().size())
                .orElse(client.session().topics().defaults().partitions());
        int replicas = created.map(image -> image.partitions().get(0).replicas().size())
                .orElse(client.session().topics().defaults().replicationFactor());
        result.setNumPartitions(topic.partitions().orElse(partitions))
                .setReplicationFactor((short) topic.replicationFactor().orElse(replicas));
        result.setConfigs(
                described.computeIfAbsent(new Shape(topic.settings(), result.replicationFactor()), this::configsOf));
    }

    private List<CreatableTopicConfigs> configsOf(Shape shape) {
        return configs.ofTopic(shape.overrides(), shape.replicationFactor()).stream()
                .map(config -> new CreatableTopicConfigs()
                        .setName(config.setting().name())
                        .setValue(config.value())
                        .setConfigSource(config.source().id))
                .toList();
    }

    private static TopicOperations.NewTopic toNewTopic(CreatableTopic asked) {
        Map<String, String> settings = new HashMap<>();
        for (CreatableTopicConfig config : asked.configs()) {
            if (config.value() == null) {
                throw new ApiError(
                        Errors.INVALID_CONFIG, config.name() + " has no value. Give it one, or leave it out.");
            }
            settings.put(config.name(), config.value());
        }
        if (asked.numPartitions() > CreateTopic.MAX_PARTITIONS) {
            throw new ApiError(
                    Errors.POLICY_VIOLATION,
                    "A topic has at most %d partitions, not %d."
                            .formatted(CreateTopic.MAX_PARTITIONS, asked.numPartitions()));
        }
        if (asked.assignments().isEmpty()) {
            return new TopicOperations.NewTopic(
                    asked.name(), given(asked.numPartitions()), given(asked.replicationFactor()), settings);
        }
        if (asked.numPartitions() != UNSET || asked.replicationFactor() != UNSET) {
            throw new ApiError(
                    Errors.INVALID_REQUEST, "Give either each partition's replicas or the two counts, not both.");
        }
        List<List<Integer>> chosen = new ArrayList<>();
        for (int partition = 0; partition < asked.assignments().size(); partition++) {
            CreatableReplicaAssignment assignment = asked.assignments().find(partition);
            if (assignment == null) {
                throw new ApiError(
                        Errors.INVALID_REPLICA_ASSIGNMENT,
                        "Partition " + partition + " has no replicas. Number the partitions from 0, without gaps.");
            }
            chosen.add(assignment.brokerIds());
        }
        return new TopicOperations.NewTopic(
                asked.name(),
                OptionalInt.of(chosen.size()),
                OptionalInt.of(chosen.get(0).size()),
                chosen,
                settings);
    }

    private static OptionalInt given(int count) {
        return count == UNSET ? OptionalInt.empty() : OptionalInt.of(count);
    }
}
