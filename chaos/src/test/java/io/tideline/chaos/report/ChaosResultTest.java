package io.tideline.chaos.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.History;
import io.tideline.chaos.program.ProgramOutcome;
import io.tideline.chaos.review.ClientReview;
import io.tideline.chaos.review.ClientWarning;
import io.tideline.chaos.review.GroupReview;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ChaosResultTest {
    private static final Path REPORT = Path.of("report.html");
    private static final String MARKUP = "<script>'{{chart}}$1";

    private final History history = History.beginningNow(Duration.ofMinutes(1));

    @Test
    void onlyAPassingRunExplainsItsSendsGivenUp() throws IOException {
        history.traffic().onAck("chaos-0", 1_000, 1);
        history.traffic().onFailure();
        ChaosResult result = result(Optional.empty(), new ClientReview(List.of(), List.of(), List.of(), List.of()));

        assertThat(result.toText(REPORT))
                .startsWith("Passed: nothing acked was lost, and every check held.")
                .contains("1 send given up", "on purpose");
        assertThat(new HtmlReport(result).render()).contains("on purpose");
        assertThat(result.toJson(REPORT).get("notes").toString()).contains("on purpose");

        history.verdict().violated(Check.DIED, "Broker 1 exited.");
        assertThat(result.toText(REPORT)).startsWith("Failed: 1 violation.").doesNotContain("on purpose");
    }

    @Test
    void warningsFailNoRun() {
        ChaosResult result = withMarkup(true);

        assertThat(result.passed()).isTrue();
        assertThat(result.toText(REPORT))
                .startsWith("Passed: the program exited, the cluster recovered, and there is 1 warning.");
    }

    @Test
    void aFailedProgramFailsTheRunAndItsTextStaysText() throws IOException {
        ChaosResult result = withMarkup(false);

        assertThat(result.passed()).isFalse();
        assertThat(result.toText(REPORT)).doesNotContain("\033");
        assertThat(new HtmlReport(result).render())
                .contains("Your groups", "&lt;script&gt;&#39;{{chart}}$1")
                .doesNotContain("<script");
    }

    private ChaosResult withMarkup(boolean passed) {
        return result(
                Optional.of(new ProgramOutcome(
                        List.of(MARKUP), passed, 0, "exited", 0, 1, Path.of(MARKUP), List.of(MARKUP))),
                new ClientReview(
                        List.of(),
                        List.of(new GroupReview(MARKUP + "\033[2J")),
                        List.of(new ClientWarning("name", MARKUP, 1, MARKUP, List.of(MARKUP))),
                        List.of(MARKUP)));
    }

    private ChaosResult result(Optional<ProgramOutcome> program, ClientReview clients) {
        return new ChaosResult(
                1, Duration.ofMinutes(1), "all", MARKUP, new ChaosFindings(history, 1_000, program, clients));
    }
}
