package io.tideline.client.internal.producer;

import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The link between a transactional producer's sends and its open transaction. It classes errors as abortable or fatal.
 */
final class TransactionalSends {
    private final String id;
    private final Duration timeout;

    private volatile @Nullable OngoingTransaction open;
    private volatile @Nullable TransactionFailure fatal;

    TransactionalSends(String id, Duration timeout) {
        this.id = id;
        this.timeout = timeout;
    }

    @Nullable
    OngoingTransaction current() {
        return open;
    }

    void setCurrent(@Nullable OngoingTransaction transaction) {
        open = transaction;
    }

    /** @throws TransactionFailure if the producer can only be closed */
    void checkUsable() {
        TransactionFailure failure = fatal;
        if (failure != null) {
            throw failure;
        }
    }

    /** Records a fatal error, with which every later call fails. */
    TransactionFailure giveUp(ApiException failure) {
        var ended = new TransactionFailure(failure, TransactionFailure.Next.CLOSE);
        fatal = ended;
        return ended;
    }

    OngoingTransaction requireOpen() {
        checkUsable();
        OngoingTransaction transaction = open;
        if (transaction == null) {
            throw new IllegalStateException("No transaction is open. Call beginTransaction first.");
        }
        return transaction;
    }

    /** Wraps a send's callback, so that its outcome is also reported to the transaction. */
    SendCallback callbackFor(OngoingTransaction transaction, SendCallback callback) {
        return new SendCallback() {
            @Override
            public void stored(PartitionName partition, long offset, OptionalLong logAppendTime) {
                callback.stored(partition, offset, logAppendTime);
                transaction.release();
            }

            @Override
            public void failed(ApiException failure) {
                callback.failed(onWriteFailed(transaction, failure));
                transaction.release();
            }

            @Override
            public void abandon(ApiException failure) {
                callback.abandon(onWriteFailed(transaction, failure));
            }
        };
    }

    /**
     * @throws TransactionFailure if the transaction cannot commit any more
     */
    OngoingTransaction admitWrite() {
        OngoingTransaction transaction = requireOpen();
        try {
            transaction.admit();
            return transaction;
        } catch (ApiException abortable) {
            throw new TransactionFailure(abortable, TransactionFailure.Next.ABORT);
        }
    }

    TransactionFailure onWriteFailed(OngoingTransaction transaction, ApiException failure) {
        ApiException cause = failure.code() == ErrorCode.STALE_PRODUCER_EPOCH ? endedByOthers() : failure;
        transaction.markAbortable(cause);
        if (cause.code() == ErrorCode.PRODUCER_FENCED || cause.code() == ErrorCode.UNKNOWN_TRANSACTIONAL_ID) {
            return giveUp(ClientErrors.withOutcome(cause, false));
        }
        // The outcome is known: whether or not the write was stored, it will never be committed.
        return new TransactionFailure(
                ClientErrors.withOutcome(cause, false),
                fatal == null ? TransactionFailure.Next.ABORT : TransactionFailure.Next.CLOSE);
    }

    /**
     * The error for a stale epoch. A partition cannot tell who bumped it; the coordinator's answer to the abort does.
     */
    private ApiException endedByOthers() {
        return new ApiException(
                ErrorCode.TRANSACTION_ABORTABLE,
                ("The transaction of '%s' has been aborted: it outlasted transaction.timeout.ms (%d), an operator ended"
                                + " it, or another producer took over the id.")
                        .formatted(id, timeout.toMillis()));
    }
}
