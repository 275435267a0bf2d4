package io.tideline.coordinator.transaction;

import java.util.function.Consumer;

/**
 * A lookup of how a transaction ended, for when an unclean election has lost its marker or its decision. Any thread may
 * call it.
 */
public interface OutcomeResolver {
    enum Outcome {
        COMMITTED,
        ABORTED,
        /** No log that could be read shows the outcome. */
        UNKNOWN
    }

    /** Answers once, on any thread. That takes minutes if some partition cannot be read. */
    void find(OpenTransaction transaction, Consumer<Outcome> answer);

    /** Counts a transaction that was ended here, though it may have ended the other way before the loss. */
    void countUnknown();
}
