package io.tideline.server.kafka.admin;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.access.AuthorizationException;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData.OngoingPartitionReassignment;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData.OngoingTopicReassignment;

/** Handles ListPartitionReassignments (KIP-455), which lists the reassignments in progress. */
public record ListPartitionReassignmentsHandler(ConnectionContext client) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        ListPartitionReassignmentsRequestData request = call.read(ListPartitionReassignmentsRequestData::new);
        boolean all = request.topics() == null;
        Map<String, Set<Integer>> asked = new HashMap<>();
        if (!all) {
            request.topics()
                    .forEach(topic -> asked.computeIfAbsent(topic.name(), name -> new TreeSet<>())
                            .addAll(topic.partitionIndexes()));
        }
        var response = new ListPartitionReassignmentsResponseData().setErrorMessage(null);
        MetadataImage view;
        try {
            view = client.session().wholeView();
        } catch (AuthorizationException denial) {
            call.answer(response.setErrorCode(ApiError.of(denial).code()).setErrorMessage(denial.getMessage()));
            return;
        }
        for (TopicImage topic : view.topics().values()) {
            List<OngoingPartitionReassignment> moving = IntStream.range(
                            0, topic.partitions().size())
                    .filter(partition ->
                            topic.partitions().get(partition).reassignment().isPresent())
                    .filter(partition ->
                            all || asked.getOrDefault(topic.name(), Set.of()).contains(partition))
                    .mapToObj(
                            partition -> describe(partition, topic.partitions().get(partition)))
                    .toList();
            if (!moving.isEmpty()) {
                response.topics()
                        .add(new OngoingTopicReassignment()
                                .setName(topic.name())
                                .setPartitions(moving));
            }
        }
        call.answer(response);
    }

    private static OngoingPartitionReassignment describe(int partition, PartitionState state) {
        List<Integer> adding = without(state.replicas(), state.restingReplicas());
        List<Integer> removing = without(state.replicas(), state.targetReplicas());
        return new OngoingPartitionReassignment()
                .setPartitionIndex(partition)
                .setReplicas(state.replicas())
                .setAddingReplicas(without(adding, removing))
                .setRemovingReplicas(removing);
    }

    private static List<Integer> without(List<Integer> brokers, List<Integer> others) {
        return brokers.stream().filter(broker -> !others.contains(broker)).toList();
    }
}
