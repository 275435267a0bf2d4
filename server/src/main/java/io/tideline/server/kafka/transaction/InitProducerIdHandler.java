package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.access.AuthorizationException;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.Optional;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.Errors;

/**
 * Handles InitProducerId. A producer without a transactional id that asks to bump its epoch (KIP-360) gets a new
 * producer id instead, which resets its sequences just as well.
 */
public record InitProducerIdHandler(ClientSession session) implements ApiHandler {
    private static final int FIRST_WITH_FENCED = 4;
    private static final int NONE = -1;

    @Override
    public void handle(KafkaRequest call) {
        InitProducerIdRequestData request = call.read(InitProducerIdRequestData::new);
        if ((request.producerId() == NONE) != (request.producerEpoch() == NONE)) {
            call.answer(refusal(Errors.INVALID_REQUEST.code()));
        } else if (request.transactionalId() == null) {
            call.answer(newIdempotentProducer());
        } else {
            Optional<ProducerEpoch> claim = request.producerId() == NONE
                    ? Optional.empty()
                    : Optional.of(new ProducerEpoch(request.producerId(), request.producerEpoch()));
            Reply<ProducerEpoch> reply = Reply.of(
                    producer -> call.answer(grant(producer)),
                    failure -> call.answer(
                            refusal(TransactionStates.codeFor(failure, call.version() >= FIRST_WITH_FENCED))));
            session.transactionalIds().init(request.transactionalId(), request.transactionTimeoutMs(), claim, reply);
        }
    }

    private InitProducerIdResponseData newIdempotentProducer() {
        try {
            return grant(new ProducerEpoch(session.newProducerId(), 0));
        } catch (AuthorizationException denial) {
            return refusal(ApiError.of(denial).code());
        } catch (ApiException notJoined) {
            return refusal(Errors.COORDINATOR_LOAD_IN_PROGRESS.code());
        }
    }

    private static InitProducerIdResponseData grant(ProducerEpoch producer) {
        return new InitProducerIdResponseData()
                .setProducerId(producer.producerId())
                .setProducerEpoch((short) producer.epoch());
    }

    private static InitProducerIdResponseData refusal(short code) {
        return new InitProducerIdResponseData().setProducerEpoch((short) NONE).setErrorCode(code);
    }
}
