package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.model.TopicNames;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.access.Denial;
import io.tideline.server.broker.InternalTopic;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Permissions;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.Call;
import java.util.Objects;
import java.util.TreeSet;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponsePartition;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeTopicPartitions (KIP-966), which lists topics in name order, a page of partitions at a time. */
public final class DescribeTopicPartitionsHandler implements Handler {
    private static final int MAX_PAGE = 2_000;

    private final Client client;

    public DescribeTopicPartitionsHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
        DescribeTopicPartitionsRequestData request = call.read(DescribeTopicPartitionsRequestData::new);
        Directory directory = new Directory(client);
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
            Topic topic;
            try {
                topic = client.session().findTopic(name, Operation.DESCRIBE).orElse(null);
            } catch (Denial denial) {
                response.topics().add(entry(name, Refusal.of(denial).error()));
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
                        .add(entry(name, error).setTopicAuthorizedOperations(Permissions.onTopic(name, client)));
                continue;
            }
            var described = entry(name, Errors.NONE)
                    .setTopicId(TopicIds.toKafka(topic.id()))
                    .setIsInternal(InternalTopic.isInternal(topic.name()))
                    .setTopicAuthorizedOperations(Permissions.onTopic(name, client));
            response.topics().add(described);
            for (; next < topic.partitions().size() && room > 0; next++, room--) {
                described
                        .partitions()
                        .add(describe(topic.partitions().get(next), directory).setPartitionIndex(next));
            }
            if (next < topic.partitions().size()) {
                response.setNextCursor(cursor(name, next));
                break;
            }
        }
        call.answer(response);
    }

    private static DescribeTopicPartitionsResponsePartition describe(PartitionState state, Directory directory) {
        return new DescribeTopicPartitionsResponsePartition()
                .setLeaderId(directory.leaderId(state))
                .setLeaderEpoch(state.leaderEpoch())
                .setReplicaNodes(state.replicas())
                .setIsrNodes(Directory.among(state, state.isr()::contains))
                .setEligibleLeaderReplicas(Directory.among(state, state.electable()::contains))
                .setLastKnownElr(Directory.among(state, state.doubtful()::contains))
                .setOfflineReplicas(directory.offline(state));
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
