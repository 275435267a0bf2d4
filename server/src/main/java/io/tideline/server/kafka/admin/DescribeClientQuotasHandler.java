package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData;

/** Handles DescribeClientQuotas. No client has a quota, but Kafka's tools ask whenever they describe a user. */
public record DescribeClientQuotasHandler(ClientSession session) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        call.read(DescribeClientQuotasRequestData::new);
        var response = new DescribeClientQuotasResponseData();
        ApiError.attempt(() -> session.access().require(AccessOperation.DESCRIBE_CONFIGS, AccessResource.CLUSTER))
                .ifPresent(refusal -> response.setErrorCode(refusal.code())
                        .setErrorMessage(refusal.getMessage())
                        .setEntries(null));
        call.answer(response);
    }
}
