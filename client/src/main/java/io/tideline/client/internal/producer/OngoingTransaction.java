package io.tideline.client.internal.producer;

import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.TransactionalProducer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The producer's state of one transaction: its outstanding sends, and whether it may still commit. Thread-safe.
 *
 * <p>It ends only once every send has its outcome. So whatever a producer has queued belongs to its current
 * transaction, and no batch can be sent under the epoch of the next.
 */
final class OngoingTransaction {
    private enum Decision {
        NONE,
        COMMIT,
        ABORT
    }

    private final TransactionalProducer producer;
    private final Runnable onAbortableError;
    private final CompletableFuture<Void> settled = new CompletableFuture<>();

    private int unsettled;
    private boolean empty = true;
    private boolean sealed;
    private Decision decision = Decision.NONE;

    /** The first error that keeps the transaction from committing. */
    private @Nullable ApiException abortableError;

    OngoingTransaction(TransactionalProducer producer, Runnable onAbortableError) {
        this.producer = producer;
        this.onAbortableError = onAbortableError;
    }

    TransactionalProducer producer() {
        return producer;
    }

    IdempotentSequencer.Stamp firstStamp() {
        return new IdempotentSequencer.Stamp(producer.getProducerId(), producer.getProducerEpoch(), 0);
    }

    /**
     * Counts a write as outstanding, until {@link #release}.
     *
     * @throws ApiException if the transaction cannot commit any more
     */
    synchronized void admit() {
        if (sealed) {
            throw new IllegalStateException("The transaction is being committed or aborted, and takes no more writes.");
        }
        if (abortableError != null) {
            throw consequenceOf(abortableError);
        }
        empty = false;
        unsettled++;
    }

    synchronized void release() {
        if (--unsettled == 0 && sealed) {
            settled.complete(null);
        }
    }

    /** Forbids the commit. Call it before the failed write's {@link #release}, or a commit could pass in between. */
    void markAbortable(ApiException failure) {
        synchronized (this) {
            if (abortableError != null) {
                return;
            }
            abortableError = failure;
        }
        onAbortableError.run();
    }

    /**
     * The error to fail the queued sends with, if the transaction cannot commit. Null once none is left: the next
     * transaction may then begin at any moment, and its sends must not be mistaken for these.
     */
    synchronized @Nullable ApiException errorForQueued() {
        return abortableError == null || unsettled == 0 ? null : consequenceOf(abortableError);
    }

    /** Rejects further writes. The future completes when every write has its outcome. */
    synchronized CompletableFuture<Void> seal() {
        sealed = true;
        if (unsettled == 0) {
            settled.complete(null);
        }
        return settled;
    }

    /** Whether nothing was written. No broker knows of such a transaction, so the next one can reuse its epoch. */
    synchronized boolean isEmpty() {
        return empty;
    }

    /** Call this once {@link #seal} has completed. Returns the error that forces an abort instead, if there is one. */
    synchronized Optional<ApiException> decideToCommit() {
        if (abortableError == null) {
            decision = Decision.COMMIT;
        }
        return Optional.ofNullable(abortableError);
    }

    /** Records that the coordinator has definitely not committed the transaction. */
    synchronized void onCommitRefused(ApiException failure) {
        decision = Decision.NONE;
        abortableError = failure;
    }

    /** Returns false if a commit has been sent, and may have taken effect. */
    synchronized boolean decideToAbort() {
        if (decision == Decision.COMMIT) {
            return false;
        }
        decision = Decision.ABORT;
        sealed = true;
        markAbortable(new ApiException(ErrorCode.TRANSACTION_ABORTABLE, "The producer has aborted it."));
        return true;
    }

    private static ApiException consequenceOf(ApiException abortableError) {
        return new ApiException(
                ErrorCode.TRANSACTION_ABORTABLE, "The transaction cannot commit. " + abortableError.getMessage());
    }
}
