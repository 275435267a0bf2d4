package io.tideline.server.kafka.admin;

import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.Duplicates;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.topic.ControllerRelay;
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
public record CreatePartitionsHandler(ControllerRelay controller) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        CreatePartitionsRequestData request = call.read(CreatePartitionsRequestData::new);
        ControllerRelay target = controller.within(request.timeoutMs()).validateOnly(request.validateOnly());
        var response = new CreatePartitionsResponseData();
        ChangeBatch changes = new ChangeBatch(call, response);
        Set<String> repeated = Duplicates.among(request.topics(), CreatePartitionsTopic::name);
        Set<String> answered = new HashSet<>();
        for (CreatePartitionsTopic asked : request.topics()) {
            if (!answered.add(asked.name())) {
                continue;
            }
            var result = new CreatePartitionsTopicResult().setName(asked.name());
            response.results().add(result);
            changes.add(
                    reply -> {
                        ChangeBatch.requireOnce(asked.name(), repeated);
                        target.growTopic(asked.name(), asked.count(), chosenIn(asked), reply);
                    },
                    view -> {},
                    refusal -> result.setErrorCode(ChangeBatch.codeFor(refusal.asLookup(), asked.assignments() != null))
                            .setErrorMessage(refusal.getMessage()));
        }
        changes.run();
    }

    private static List<List<Integer>> chosenIn(CreatePartitionsTopic asked) {
        if (asked.assignments() == null) {
            return List.of();
        }
        if (asked.assignments().isEmpty()) {
            throw new ApiError(
                    Errors.INVALID_REPLICA_ASSIGNMENT, "The list of replicas is empty. Send null to have them placed.");
        }
        return asked.assignments().stream()
                .map(CreatePartitionsAssignment::brokerIds)
                .toList();
    }
}
