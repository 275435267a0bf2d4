package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.transaction.TransactionMetadata;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import io.tideline.server.transaction.TransactionOperations;
import java.util.LinkedHashSet;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TopicData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TransactionState;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeTransactions (KIP-664), for the ids that this broker coordinates. */
public record DescribeTransactionsHandler(TransactionOperations ids) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        DescribeTransactionsRequestData request = call.read(DescribeTransactionsRequestData::new);
        var response = new DescribeTransactionsResponseData();
        FanIn unanswered = new FanIn(() -> call.answer(response));
        // Each id is described once, so that a small request cannot ask for a huge response.
        for (String id : new LinkedHashSet<>(request.transactionalIds())) {
            var answer = new TransactionState().setTransactionalId(id);
            response.transactionStates().add(answer);
            ids.describe(id, unanswered.expect(found -> fill(answer, found), failure -> refuse(answer, failure)));
        }
        unanswered.done();
    }

    private static void fill(TransactionState answer, TransactionMetadata transaction) {
        answer.setTransactionState(TransactionStates.nameOf(transaction.state()))
                .setTransactionTimeoutMs(transaction.timeoutMs())
                .setTransactionStartTimeMs(transaction.startedMs().orElse(-1))
                .setProducerId(transaction.epochs().stored().producerId())
                .setProducerEpoch((short) transaction.epochs().stored().epoch());
        for (PartitionName name : transaction.partitions()) {
            TopicData topic = answer.topics().find(name.topic());
            if (topic == null) {
                topic = new TopicData().setTopic(name.topic());
                answer.topics().add(topic);
            }
            topic.partitions().add(name.partition());
        }
    }

    private static void refuse(TransactionState answer, ApiException failure) {
        answer.setErrorCode(ApiError.ofCoordinator(failure)
                .codeWithout(Errors.INVALID_PRODUCER_ID_MAPPING, Errors.TRANSACTIONAL_ID_NOT_FOUND));
    }
}
