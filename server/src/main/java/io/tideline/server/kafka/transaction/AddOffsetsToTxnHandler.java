package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.topic.InternalTopic;
import java.util.List;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;

/**
 * Handles AddOffsetsToTxn, which adds the group's offsets partition to the transaction. The offsets topic may have to
 * be created first.
 */
public record AddOffsetsToTxnHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_FENCED = 2;

    @Override
    public void handle(KafkaRequest call) {
        AddOffsetsToTxnRequestData request = call.read(AddOffsetsToTxnRequestData::new);
        var response = new AddOffsetsToTxnResponseData();
        Reply<Integer> reply = Reply.of(
                added -> call.answer(response),
                failure -> call.answer(response.setErrorCode(
                        TransactionStates.codeFor(failure, call.version() >= FIRST_WITH_FENCED))));
        if (!reply.survives(() ->
                client.require(AccessOperation.WRITE, AccessResource.transactionalId(request.transactionalId())))) {
            return;
        }
        client.session()
                .findCoordinators(
                        InternalTopic.OFFSETS,
                        List.of(request.groupId()),
                        Reply.of(
                                homeOf -> reply.survives(() -> add(request, homeOf.apply(request.groupId()), reply)),
                                reply::fail));
    }

    private void add(AddOffsetsToTxnRequestData request, PartitionName home, Reply<Integer> reply) {
        var producer = new ProducerEpoch(request.producerId(), request.producerEpoch());
        client.session()
                .transactionalIds()
                .addGroup(request.transactionalId(), producer, request.groupId(), home, client.view(), reply);
    }
}
