package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.controller.ReassignPartitions;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.access.AuthorizationException;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignablePartition;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignableTopic;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignablePartitionResponse;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignableTopicResponse;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles AlterPartitionReassignments (KIP-455), which starts or cancels reassignments. */
public record AlterPartitionReassignmentsHandler(ConnectionContext client) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        AlterPartitionReassignmentsRequestData request = call.read(AlterPartitionReassignmentsRequestData::new);
        boolean mayResize = request.allowReplicationFactorChange();
        var response = new AlterPartitionReassignmentsResponseData()
                .setAllowReplicationFactorChange(mayResize)
                .setErrorMessage(null);
        MetadataImage view;
        try {
            client.require(AccessOperation.ALTER, AccessResource.CLUSTER);
            view = client.view();
        } catch (AuthorizationException denial) {
            call.answer(response.setErrorCode(ApiError.of(denial).code()).setErrorMessage(denial.getMessage()));
            return;
        }
        Map<PartitionName, List<Integer>> targets = new LinkedHashMap<>();
        List<ReassignablePartitionResponse> accepted = new ArrayList<>();
        for (ReassignableTopic topic : request.topics()) {
            var results = new ReassignableTopicResponse().setName(topic.name());
            response.responses().add(results);
            for (ReassignablePartition asked : topic.partitions()) {
                var result = new ReassignablePartitionResponse()
                        .setPartitionIndex(asked.partitionIndex())
                        .setErrorMessage(null);
                results.partitions().add(result);
                PartitionName name = new PartitionName(topic.name(), asked.partitionIndex());
                try {
                    targets.put(name, targetOf(name, asked.replicas(), mayResize, view));
                    accepted.add(result);
                } catch (ApiError refusal) {
                    result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage());
                }
            }
        }
        ChangeBatch changes = new ChangeBatch(call, response);
        changes.add(
                reply -> client.controller().within(request.timeoutMs()).move(targets, reply), after -> {}, refusal -> {
                    response.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage());
                    accepted.forEach(
                            result -> result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
                });
        changes.run();
    }

    /**
     * @param replicas null to cancel the reassignment in progress
     */
    private static List<Integer> targetOf(
            PartitionName name, @Nullable List<Integer> replicas, boolean mayResize, MetadataImage view) {
        PartitionState state;
        try {
            state = view.partition(name);
        } catch (ApiException unknown) {
            throw ApiError.of(unknown).asLookup();
        }
        if (replicas == null) {
            if (state.reassignment().isEmpty()) {
                throw new ApiError(Errors.NO_REASSIGNMENT_IN_PROGRESS, name + " is not being moved.");
            }
            return state.restingReplicas();
        }
        try {
            ReassignPartitions.check(name, replicas, view);
        } catch (ApiException invalid) {
            throw new ApiError(Errors.INVALID_REPLICA_ASSIGNMENT, invalid.getMessage());
        }
        if (!mayResize && replicas.size() != state.targetReplicas().size()) {
            throw new ApiError(
                    Errors.INVALID_REPLICATION_FACTOR,
                    "%s has %d replicas, and the request does not allow that to change."
                            .formatted(name, state.targetReplicas().size()));
        }
        return replicas;
    }
}
