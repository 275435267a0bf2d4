package io.tideline.coordinator.transaction;

import io.tideline.coordinator.transaction.OutcomeResolver.Outcome;
import io.tideline.record.BatchView;

/** What the tail of one log, up to its high watermark, shows of how some transactions ended. */
public interface OutcomeEvidence {
    /** Takes the next batch, in offset order. */
    void observe(BatchView batch);

    /** Whether the scan began early enough that a longer one would show no more. */
    boolean isConclusive();

    Outcome outcomeOf(OpenTransaction transaction);
}
