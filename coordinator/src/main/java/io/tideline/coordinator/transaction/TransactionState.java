package io.tideline.coordinator.transaction;

/**
 * The state of a transactional id's latest transaction. Kafka calls these Empty, Ongoing, PrepareCommit, PrepareAbort,
 * CompleteCommit and CompleteAbort.
 */
public enum TransactionState {
    /** There has been no transaction since the id was initialised. */
    EMPTY,
    OPEN,
    COMMITTING,
    ABORTING,
    COMMITTED,
    ABORTED;

    /** Whether the transaction is decided, with markers still to write. */
    boolean isEnding() {
        return this == COMMITTING || this == ABORTING;
    }

    boolean isIdle() {
        return this != OPEN && !isEnding();
    }

    boolean isCommit() {
        return this == COMMITTING || this == COMMITTED;
    }

    boolean isAbort() {
        return this == ABORTING || this == ABORTED;
    }
}
