package io.tideline.client.internal.producer;

import io.tideline.model.ApiException;

/** A failure of a transactional producer, with what its caller can still do. */
public final class TransactionFailure extends ApiException {
    private static final long serialVersionUID = 1;

    public enum Next {
        RETRY,
        ABORT,
        CLOSE
    }

    private final Next next;

    TransactionFailure(ApiException failure, Next next) {
        super(failure.toProto());
        this.next = next;
    }

    public Next next() {
        return next;
    }
}
