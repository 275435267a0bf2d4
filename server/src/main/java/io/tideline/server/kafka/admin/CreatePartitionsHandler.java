package io.tideline.server.kafka.admin;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.server.broker.Topics;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.translate.Repeats;
import io.tideline.server.kafka.wire.Call;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreatePartitionsResponseData.CreatePartitionsTopicResult;
import org.apache.kafka.common.protocol.Errors;

/** Handles CreatePartitions, which adds partitions to existing topics. */
public final class CreatePartitionsHandler implements Handler {
    private final Topics topics;

    public CreatePartitionsHandler(Client client) {
        this.topics = client.session().topics();
    }

    @Override
    public void handle(Call call) {
        CreatePartitionsRequestData request = call.read(CreatePartitionsRequestData::new);
        Topics target = request.validateOnly() ? topics.rehearsal() : topics;
        var response = new CreatePartitionsResponseData();
        Changes changes = new Changes(call, response);
        Set<String> repeated = Repeats.among(request.topics(), CreatePartitionsTopic::name);
        Set<String> answered = new HashSet<>();
        for (CreatePartitionsTopic asked : request.topics()) {
            if (!answered.add(asked.name())) {
                continue;
            }
            var result = new CreatePartitionsTopicResult().setName(asked.name());
            response.results().add(result);
            changes.<ClusterView>add(
                    reply -> {
                        Changes.requireOnce(asked.name(), repeated);
                        target.growTo(asked.name(), asked.count(), chosenIn(asked), reply);
                    },
                    view -> {},
                    refusal -> result.setErrorCode(Changes.codeFor(refusal.asLookup(), asked.assignments() != null))
                            .setErrorMessage(refusal.getMessage()));
        }
        changes.run();
    }

    private static List<List<Integer>> chosenIn(CreatePartitionsTopic asked) {
        if (asked.assignments() == null) {
            return List.of();
        }
        if (asked.assignments().isEmpty()) {
            throw new Refusal(
                    Errors.INVALID_REPLICA_ASSIGNMENT, "The list of replicas is empty. Send null to have them placed.");
        }
        return asked.assignments().stream()
                .map(CreatePartitionsAssignment::brokerIds)
                .toList();
    }
}
