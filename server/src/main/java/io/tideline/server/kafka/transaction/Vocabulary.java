package io.tideline.server.kafka.transaction;

import io.tideline.coordinator.transaction.Phase;
import io.tideline.model.Failure;
import io.tideline.server.kafka.translate.Refusal;
import org.apache.kafka.common.protocol.Errors;

/** Kafka's error codes and state names for the transaction coordinator's results. */
final class Vocabulary {
    private Vocabulary() {}

    /** @param knowsFenced whether the request's version has {@code PRODUCER_FENCED} */
    static short codeFor(Failure failure, boolean knowsFenced) {
        return switch (failure.code()) {
            // TRANSACTION_ABORTABLE is a commit after the timeout, from which Kafka Streams recovers only if fenced.
            case PRODUCER_FENCED, STALE_PRODUCER_EPOCH, TRANSACTION_ABORTABLE ->
                (knowsFenced ? Errors.PRODUCER_FENCED : Errors.INVALID_PRODUCER_EPOCH).code();
            default -> Refusal.ofCoordinator(failure).code();
        };
    }

    static String nameOf(Phase phase) {
        return switch (phase) {
            case EMPTY -> "Empty";
            case OPEN -> "Ongoing";
            case COMMITTING -> "PrepareCommit";
            case ABORTING -> "PrepareAbort";
            case COMMITTED -> "CompleteCommit";
            case ABORTED -> "CompleteAbort";
        };
    }
}
