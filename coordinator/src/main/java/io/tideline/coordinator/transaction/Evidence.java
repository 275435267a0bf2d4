package io.tideline.coordinator.transaction;

import io.tideline.coordinator.transaction.Outcomes.Outcome;
import io.tideline.record.BatchView;

/** What a stretch of one log, which reaches to its high watermark, shows of how some transactions ended. */
public interface Evidence {
    /** Batches come in order. */
    void observe(BatchView batch);

    /** Whether the stretch began early enough that a longer one would show no more. */
    boolean isConclusive();

    Outcome outcomeOf(OpenTransaction transaction);
}
