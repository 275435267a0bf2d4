package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.cluster.controller.MoveReplicas;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.access.Denial;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Call;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignablePartition;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignableTopic;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignablePartitionResponse;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignableTopicResponse;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles AlterPartitionReassignments (KIP-455), which starts or cancels reassignments. */
public final class AlterPartitionReassignmentsHandler implements Handler {
    private final Client client;

    public AlterPartitionReassignmentsHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
        AlterPartitionReassignmentsRequestData request = call.read(AlterPartitionReassignmentsRequestData::new);
        boolean mayResize = request.allowReplicationFactorChange();
        var response = new AlterPartitionReassignmentsResponseData()
                .setAllowReplicationFactorChange(mayResize)
                .setErrorMessage(null);
        ClusterView view;
        try {
            client.session().access().require(Operation.ALTER, Resource.CLUSTER);
            view = client.view();
        } catch (Denial denial) {
            call.answer(response.setErrorCode(Refusal.of(denial).code()).setErrorMessage(denial.getMessage()));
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
                } catch (Refusal refusal) {
                    result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage());
                }
            }
        }
        Changes changes = new Changes(call, response);
        changes.<ClusterView>add(
                reply -> client.session().topics().move(targets, OptionalLong.empty(), reply), after -> {}, refusal -> {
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
            PartitionName name, @Nullable List<Integer> replicas, boolean mayResize, ClusterView view) {
        PartitionState state;
        try {
            state = view.partition(name);
        } catch (Failure unknown) {
            throw Refusal.of(unknown).asLookup();
        }
        if (replicas == null) {
            if (state.move().isEmpty()) {
                throw new Refusal(Errors.NO_REASSIGNMENT_IN_PROGRESS, name + " is not being moved.");
            }
            return state.restingReplicas();
        }
        try {
            MoveReplicas.check(name, replicas, view);
        } catch (Failure invalid) {
            throw new Refusal(Errors.INVALID_REPLICA_ASSIGNMENT, invalid.getMessage());
        }
        if (!mayResize && replicas.size() != state.targetReplicas().size()) {
            throw new Refusal(
                    Errors.INVALID_REPLICATION_FACTOR,
                    "%s has %d replicas, and the request does not allow that to change."
                            .formatted(name, state.targetReplicas().size()));
        }
        return replicas;
    }
}
