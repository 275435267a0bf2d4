package io.tideline.chaos.report;

import io.tideline.chaos.history.History;
import io.tideline.chaos.program.ProgramOutcome;
import io.tideline.chaos.review.ClientReview;
import java.util.Optional;

/**
 * All that a run found out.
 *
 * @param endMs when the cluster was stopped
 */
public record ChaosFindings(History history, long endMs, Optional<ProgramOutcome> program, ClientReview clients) {
    /** Whether the run's own workloads ran. */
    boolean hadLoad() {
        return !history.traffic().partitions().isEmpty();
    }

    Optional<ProgramOutcome> failedProgram() {
        return program.filter(outcome -> !outcome.passed());
    }
}
