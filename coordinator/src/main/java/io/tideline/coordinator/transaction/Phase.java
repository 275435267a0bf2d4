package io.tideline.coordinator.transaction;

/** How far an id's latest transaction has come. */
public enum Phase {
    /** There has been none since the id was initialised. */
    EMPTY,
    OPEN,
    COMMITTING,
    ABORTING,
    COMMITTED,
    ABORTED;

    /** Decided, with markers still to write. */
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
