package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.TopicNames;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.access.AuthorizationException;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.AuthorizedOperations;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.topic.InternalTopic;
import java.util.Objects;
import java.util.TreeSet;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponsePartition;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeTopicPartitions (KIP-966), which lists topics in name order, a page of partitions at a time. */
public record DescribeTopicPartitionsHandler(ConnectionContext client) implements ApiHandler {
    private static final int MAX_PAGE = 2_000;

    @Override
    public void handle(KafkaRequest call) {
        DescribeTopicPartitionsRequestData request = call.read(DescribeTopicPartitionsRequestData::new);
        BrokerEndpoints endpoints = new BrokerEndpoints(client);
        var response = new DescribeTopicPartitionsResponseData();
        TreeSet<String> names = new TreeSet<>();
        request.topics().forEach(topic -> names.add(topic.name()));
        var from = Objects.requireNonNullElseGet(request.cursor(), DescribeTopicPartitionsRequestData.Cursor::new);
        boolean strayCursor = request.cursor() != null && !names.isEmpty() && !names.contains(from.topicName());
        if (strayCursor || from.partitionIndex() < 0) {
            names.forEach(name -> response.topics().add(entry(name, Errors.INVALID_REQUEST)));
            call.answer(response);
            return;
        }
        if (names.isEmpty()) {
            client.session().visibleTopics().forEach(topic -> names.add(topic.name()));
        }
        int room = Math.max(1, Math.min(request.responsePartitionLimit(), MAX_PAGE));
        for (String name : names.tailSet(from.topicName())) {
            TopicImage topic;
            try {
                topic = client.session()
                        .findTopic(name, AccessOperation.DESCRIBE)
                        .orElse(null);
            } catch (AuthorizationException denial) {
                response.topics().add(entry(name, ApiError.of(denial).error()));
                continue;
            }
            int next = name.equals(from.topicName()) ? from.partitionIndex() : 0;
            if (room == 0) {
                response.setNextCursor(cursor(name, next));
                break;
            }
            if (topic == null) {
                Errors error =
                        TopicNames.isValid(name) ? Errors.UNKNOWN_TOPIC_OR_PARTITION : Errors.INVALID_TOPIC_EXCEPTION;
                response.topics()
                        .add(entry(name, error)
                                .setTopicAuthorizedOperations(AuthorizedOperations.onTopic(name, client)));
                continue;
            }
            var described = entry(name, Errors.NONE)
                    .setTopicId(TopicIds.toKafka(topic.id()))
                    .setIsInternal(InternalTopic.isInternal(topic.name()))
                    .setTopicAuthorizedOperations(AuthorizedOperations.onTopic(name, client));
            response.topics().add(described);
            for (; next < topic.partitions().size() && room > 0; next++, room--) {
                described
                        .partitions()
                        .add(describe(topic.partitions().get(next), endpoints).setPartitionIndex(next));
            }
            if (next < topic.partitions().size()) {
                response.setNextCursor(cursor(name, next));
                break;
            }
        }
        call.answer(response);
    }

    private static DescribeTopicPartitionsResponsePartition describe(PartitionState state, BrokerEndpoints endpoints) {
        return new DescribeTopicPartitionsResponsePartition()
                .setLeaderId(endpoints.leaderId(state))
                .setLeaderEpoch(state.leaderEpoch())
                .setReplicaNodes(state.replicas())
                .setIsrNodes(BrokerEndpoints.among(state, state.isr()::contains))
                .setEligibleLeaderReplicas(BrokerEndpoints.among(state, state.eligible()::contains))
                .setLastKnownElr(BrokerEndpoints.among(state, state.lastKnownEligible()::contains))
                .setOfflineReplicas(endpoints.offline(state));
    }

    private static DescribeTopicPartitionsResponseTopic entry(String name, Errors error) {
        return new DescribeTopicPartitionsResponseTopic().setName(name).setErrorCode(error.code());
    }

    private static DescribeTopicPartitionsResponseData.Cursor cursor(String topic, int partition) {
        return new DescribeTopicPartitionsResponseData.Cursor()
                .setTopicName(topic)
                .setPartitionIndex(partition);
    }
}
