package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.TopicNames;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.access.AuthorizationException;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.AuthorizedOperations;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles Metadata. It auto-creates an unknown topic before answering, so that a producer need not ask twice. */
public record MetadataHandler(ConnectionContext client, boolean autoCreate) implements ApiHandler {
    private static final int FIRST_WITH_LISTENER_ERROR = 6;
    private static final int FIRST_WITH_LOOKUP_BY_ID = 12;
    /** The most topics that one request auto-creates. The rest are created when the client asks again. */
    private static final int MAX_CREATIONS = 100;

    @Override
    public void handle(KafkaRequest call) {
        MetadataRequestData request = call.read(MetadataRequestData::new);
        Map<String, Errors> creations = new ConcurrentHashMap<>();
        FanIn creating = new FanIn(() -> call.resume(() -> call.answer(describe(request, call.version(), creations))));
        if (autoCreate
                && request.allowAutoTopicCreation()
                && request.topics() != null
                && idsIn(request).isEmpty()) {
            Map<String, TopicImage> known = client.view().topics();
            for (String name : namesIn(request)) {
                if (!known.containsKey(name)
                        && TopicNames.isValid(name)
                        && client.session().allows(AccessOperation.DESCRIBE, name)) {
                    // This retriable error is returned if the new topic has not reached this broker's metadata in time.
                    creations.put(name, Errors.LEADER_NOT_AVAILABLE);
                    if (creations.size() <= MAX_CREATIONS) {
                        client.controller().createOnDemand(name, creating.expect(created -> {}, failure -> {
                            if (failure.code() == ErrorCode.INVALID_REPLICATION_FACTOR
                                    || failure.code() == ErrorCode.INVALID_PARTITION_COUNT
                                    || failure instanceof AuthorizationException) {
                                creations.put(name, ApiError.of(failure).error());
                            }
                        }));
                    }
                }
            }
        }
        client.session().failoverGate().pass(creating::done);
    }

    private MetadataResponseData describe(MetadataRequestData request, int version, Map<String, Errors> creations) {
        BrokerEndpoints endpoints = new BrokerEndpoints(client);
        var response = new MetadataResponseData()
                .setClusterId(endpoints.view().clusterId())
                .setControllerId(endpoints.controllerId());
        endpoints
                .brokers()
                .forEach((id, address) -> response.brokers()
                        .add(new MetadataResponseBroker()
                                .setNodeId(id)
                                .setRack(endpoints.rackOf(id))
                                .setHost(address.host())
                                .setPort(address.port())));
        topics(request, version, endpoints, creations).forEach(response.topics()::add);
        if (request.includeClusterAuthorizedOperations()) {
            response.setClusterAuthorizedOperations(AuthorizedOperations.onCluster(client));
        }
        if (request.includeTopicAuthorizedOperations()) {
            response.topics().stream()
                    .filter(topic -> topic.errorCode() != Errors.TOPIC_AUTHORIZATION_FAILED.code())
                    .forEach(topic -> topic.setTopicAuthorizedOperations(
                            AuthorizedOperations.onTopic(Objects.requireNonNullElse(topic.name(), ""), client)));
        }
        return response;
    }

    private Stream<MetadataResponseTopic> topics(
            MetadataRequestData request, int version, BrokerEndpoints endpoints, Map<String, Errors> creations) {
        ClientSession session = client.session();
        if (request.topics() == null || (version == 0 && request.topics().isEmpty())) {
            return session.visibleTopics().stream().map(topic -> describe(topic, version, endpoints));
        }
        List<Uuid> ids = idsIn(request);
        if (version < FIRST_WITH_LOOKUP_BY_ID
                && (!ids.isEmpty() || request.topics().stream().anyMatch(topic -> topic.name() == null))) {
            return namesIn(request).stream().map(name -> missing(name, Errors.INVALID_REQUEST));
        }
        if (!ids.isEmpty()) {
            return ids.stream()
                    .map(id -> client.topicWithId(id)
                            .map(topic -> session.allows(AccessOperation.DESCRIBE, topic)
                                    ? describe(topic, version, endpoints)
                                    : missing(null, Errors.TOPIC_AUTHORIZATION_FAILED)
                                            .setTopicId(id))
                            .orElseGet(
                                    () -> missing(null, Errors.UNKNOWN_TOPIC_ID).setTopicId(id)));
        }
        return namesIn(request).stream().map(name -> {
            TopicImage topic;
            try {
                topic = session.findTopic(name, AccessOperation.DESCRIBE).orElse(null);
            } catch (AuthorizationException denial) {
                return missing(name, ApiError.of(denial).error());
            }
            if (topic != null) {
                return describe(topic, version, endpoints);
            }
            return missing(
                    name,
                    TopicNames.isValid(name)
                            ? creations.getOrDefault(name, Errors.UNKNOWN_TOPIC_OR_PARTITION)
                            : Errors.INVALID_TOPIC_EXCEPTION);
        });
    }

    private static MetadataResponseTopic describe(TopicImage topic, int version, BrokerEndpoints endpoints) {
        var described = new MetadataResponseTopic()
                .setName(topic.name())
                .setIsInternal(InternalTopic.isInternal(topic.name()))
                .setTopicId(TopicIds.toKafka(topic.id()));
        for (PartitionState state : topic.partitions()) {
            Errors error = endpoints.leaderError(state);
            if (error == Errors.LISTENER_NOT_FOUND && version < FIRST_WITH_LISTENER_ERROR) {
                error = Errors.LEADER_NOT_AVAILABLE;
            }
            List<Integer> offline = endpoints.offline(state);
            // Clients of version 0 expect an address for every replica that is listed.
            Predicate<Integer> listed = broker -> version > 0 || !offline.contains(broker);
            if (version == 0 && error == Errors.NONE && !offline.isEmpty()) {
                error = Errors.REPLICA_NOT_AVAILABLE;
            }
            described
                    .partitions()
                    .add(new MetadataResponsePartition()
                            .setErrorCode(error.code())
                            .setPartitionIndex(described.partitions().size())
                            .setLeaderId(endpoints.leaderId(state))
                            .setLeaderEpoch(state.leaderEpoch())
                            .setReplicaNodes(version > 0 ? state.replicas() : BrokerEndpoints.among(state, listed))
                            .setIsrNodes(BrokerEndpoints.among(state, listed.and(state.isr()::contains)))
                            .setOfflineReplicas(offline));
        }
        return described;
    }

    private static MetadataResponseTopic missing(@Nullable String name, Errors error) {
        return new MetadataResponseTopic().setName(name).setErrorCode(error.code());
    }

    private static List<String> namesIn(MetadataRequestData request) {
        return request.topics().stream()
                .map(topic -> Objects.requireNonNullElse(topic.name(), ""))
                .distinct()
                .toList();
    }

    private static List<Uuid> idsIn(MetadataRequestData request) {
        return request.topics().stream()
                .map(MetadataRequestTopic::topicId)
                .filter(id -> !id.equals(Uuid.ZERO_UUID))
                .distinct()
                .toList();
    }
}
