package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.group.consumer.TopicPattern;
import io.tideline.coordinator.transaction.TransactionMetadata;
import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.loop.Reply;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.transaction.TransactionOperations;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Handles ListTransactions (KIP-664), for the ids that this broker coordinates. */
public record ListTransactionsHandler(TransactionOperations ids) implements ApiHandler {
    /** The valid state filters. The last two never occur on this broker, so they match nothing. */
    private static final List<String> KNOWN_STATES = Stream.concat(
                    Stream.of(TransactionState.values()).map(TransactionStates::nameOf),
                    Stream.of("Dead", "PrepareEpochFence"))
            .toList();

    @Override
    public void handle(KafkaRequest call) {
        ListTransactionsRequestData request = call.read(ListTransactionsRequestData::new);
        var response = new ListTransactionsResponseData();
        Predicate<TransactionMetadata> wanted;
        try {
            wanted = filterOf(request);
        } catch (IllegalArgumentException badPattern) {
            call.answer(response.setErrorCode(Errors.INVALID_REGULAR_EXPRESSION.code()));
            return;
        }
        response.setUnknownStateFilters(request.stateFilters().stream()
                .filter(state -> !KNOWN_STATES.contains(state))
                .distinct()
                .toList());
        ids.list(Reply.of(
                all -> call.resume(() -> call.answer(response.setTransactionStates(all.stream()
                        .filter(wanted)
                        .map(ListTransactionsHandler::stateOf)
                        .toList()))),
                failure -> call.answer(
                        response.setErrorCode(ApiError.ofCoordinator(failure).code()))));
    }

    private Predicate<TransactionMetadata> filterOf(ListTransactionsRequestData request) {
        Set<String> states = new HashSet<>(request.stateFilters());
        Set<Long> producers = new HashSet<>(request.producerIdFilters());
        String pattern = request.transactionalIdPattern();
        Predicate<String> names =
                pattern == null || pattern.isEmpty() ? id -> true : TopicPattern.compile(pattern)::matches;
        long minAgeMs = request.durationFilter();
        long nowMs = ids.nowMs();
        return transaction -> (states.isEmpty() || states.contains(TransactionStates.nameOf(transaction.state())))
                && (producers.isEmpty()
                        || producers.contains(transaction.epochs().stored().producerId()))
                && (minAgeMs < 0 || nowMs - transaction.startedMs().orElse(-1) > minAgeMs)
                && names.test(transaction.id());
    }

    private static ListTransactionsResponseData.TransactionState stateOf(TransactionMetadata transaction) {
        return new ListTransactionsResponseData.TransactionState()
                .setTransactionalId(transaction.id())
                .setProducerId(transaction.epochs().stored().producerId())
                .setTransactionState(TransactionStates.nameOf(transaction.state()));
    }
}
