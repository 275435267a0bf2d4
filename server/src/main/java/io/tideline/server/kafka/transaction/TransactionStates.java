package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.model.ApiException;
import io.tideline.server.kafka.translate.ApiError;
import org.apache.kafka.common.protocol.Errors;

/** Kafka's error codes and state names for the transaction coordinator's results. */
final class TransactionStates {
    private TransactionStates() {}

    /** @param knowsFenced whether the request's version has {@code PRODUCER_FENCED} */
    static short codeFor(ApiException failure, boolean knowsFenced) {
        return switch (failure.code()) {
            // TRANSACTION_ABORTABLE is a commit after the timeout, from which Kafka Streams recovers only if fenced.
            case PRODUCER_FENCED, STALE_PRODUCER_EPOCH, TRANSACTION_ABORTABLE ->
                (knowsFenced ? Errors.PRODUCER_FENCED : Errors.INVALID_PRODUCER_EPOCH).code();
            default -> ApiError.ofCoordinator(failure).code();
        };
    }

    static String nameOf(TransactionState state) {
        return switch (state) {
            case EMPTY -> "Empty";
            case OPEN -> "Ongoing";
            case COMMITTING -> "PrepareCommit";
            case ABORTING -> "PrepareAbort";
            case COMMITTED -> "CompleteCommit";
            case ABORTED -> "CompleteAbort";
        };
    }
}
