package io.tideline.client;

import io.tideline.client.TidelineException.Code;

/** A failure of a producer with a {@code transactional.id}. {@link #recovery} says what to do about it. */
public final class TransactionException extends TidelineException {
    private static final long serialVersionUID = 1;

    public enum Recovery {
        /** Make the same call again. If that call was a commit, the only alternative is to close the producer. */
        RETRY,
        /** The transaction will never commit. Call {@link Producer#abortTransaction}, and the next can begin. */
        ABORT,
        /** This producer can do no more. Close it. */
        CLOSE
    }

    private final Recovery recovery;

    /** @param outcomeUnknown whether the transaction may have been committed */
    public TransactionException(Code code, String message, boolean outcomeUnknown, Recovery recovery) {
        super(code, message, outcomeUnknown);
        this.recovery = recovery;
    }

    public Recovery recovery() {
        return recovery;
    }
}
