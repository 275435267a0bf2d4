package io.tideline.client.internal.producer;

import io.tideline.model.Failure;

/** A failure of a transactional producer, with what its caller can still do. */
public final class TransactionFailure extends Failure {
    private static final long serialVersionUID = 1;

    public enum Next {
        RETRY,
        ABORT,
        CLOSE
    }

    private final Next next;

    TransactionFailure(Failure failure, Next next) {
        super(failure.toProto());
        this.next = next;
    }

    public Next next() {
        return next;
    }
}
