package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionVersion;
import io.tideline.loop.Reply;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.transaction.TransactionOperations;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;

/** Handles EndTxn, which commits or aborts a transaction. From v5 it also bumps the epoch (KIP-890). */
public record EndTxnHandler(TransactionOperations ids) implements ApiHandler {
    private static final int FIRST_WITH_FENCED = 2;
    private static final int FIRST_TO_RAISE_EPOCH = 5;

    @Override
    public void handle(KafkaRequest call) {
        EndTxnRequestData request = call.read(EndTxnRequestData::new);
        var response = new EndTxnResponseData();
        ids.end(
                request.transactionalId(),
                new ProducerEpoch(request.producerId(), request.producerEpoch()),
                request.committed(),
                call.version() >= FIRST_TO_RAISE_EPOCH ? TransactionVersion.V2 : TransactionVersion.V1,
                Reply.of(
                        next -> call.answer(
                                response.setProducerId(next.producerId()).setProducerEpoch((short) next.epoch())),
                        failure -> call.answer(response.setErrorCode(
                                TransactionStates.codeFor(failure, call.version() >= FIRST_WITH_FENCED)))));
    }
}
