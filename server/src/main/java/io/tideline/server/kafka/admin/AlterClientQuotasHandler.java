package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.OpData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData.EntityData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData.EntryData;
import org.apache.kafka.common.protocol.Errors;

/** Handles AlterClientQuotas. Setting a quota is refused, since none would be enforced, and removing one succeeds. */
public record AlterClientQuotasHandler(ClientSession session) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        AlterClientQuotasRequestData request = call.read(AlterClientQuotasRequestData::new);
        Optional<ApiError> denial =
                ApiError.attempt(() -> session.access().require(AccessOperation.ALTER_CONFIGS, AccessResource.CLUSTER));
        var response = new AlterClientQuotasResponseData();
        for (var asked : request.entries()) {
            var result = new EntryData()
                    .setErrorMessage(null)
                    .setEntity(asked.entity().stream()
                            .map(part -> new EntityData()
                                    .setEntityType(part.entityType())
                                    .setEntityName(part.entityName()))
                            .toList());
            denial.or(() -> refusalOf(asked.ops()))
                    .ifPresent(refusal -> result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
            response.entries().add(result);
        }
        call.answer(response);
    }

    private static Optional<ApiError> refusalOf(List<OpData> operations) {
        return operations.stream().allMatch(OpData::remove)
                ? Optional.empty()
                : Optional.of(new ApiError(Errors.INVALID_REQUEST, "Tideline has no client quotas."));
    }
}
