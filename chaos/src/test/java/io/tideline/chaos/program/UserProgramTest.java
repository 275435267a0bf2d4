package io.tideline.chaos.program;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tideline.chaos.history.History;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.ClusterAddresses;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UserProgramTest {
    @TempDir
    Path directory;

    private final List<String> lines = new CopyOnWriteArrayList<>();

    @Test
    void itGetsTheAddressesAndNoInputAndItsExitCodeDecides() throws Exception {
        ProgramOutcome outcome = start(
                        "echo $KAFKA_BOOTSTRAP_SERVERS $TIDELINE_BOOTSTRAP_SERVERS >&2; cat; exit 3",
                        Eventually.PATIENCE,
                        false)
                .finish();

        assertThat(outcome.passed()).isFalse();
        assertThat(outcome.ending()).isEqualTo("exited with code 3");
        assertThat(outcome.lastLines()).containsExactly("kafka grpc");
    }

    @Test
    void aServiceThatEndsOnSigtermPasses() throws Exception {
        assertThat(start("echo up; exec sleep 600", Eventually.PATIENCE, true)
                        .finish()
                        .passed())
                .isTrue();
    }

    @Test
    void oneThatNeverExitsFailsEvenIfItThenEndsWell() throws Exception {
        ProgramOutcome outcome = start("trap 'exit 0' TERM; sleep 600 & echo $!; wait", Duration.ofMillis(1), false)
                .finish();

        assertThat(outcome.passed()).isFalse();
        assertThat(outcome.ending()).contains("had to be killed");
        assertPrintedProcessEnds();
    }

    @Test
    @Tag("full")
    void oneThatIgnoresSigtermIsKilled() throws Exception {
        assertThat(start("trap '' TERM; sleep 600 & echo $!; wait", Duration.ofMillis(1), true)
                        .finish()
                        .exitCode())
                .isEqualTo(128 + 9);
        assertPrintedProcessEnds();
    }

    @Test
    void anOrphanEndsWithTheProgram() throws Exception {
        assumeTrue(ProgramPlan.find("setsid").isPresent());

        assertThat(start("(sleep 600 & echo $!)", Eventually.PATIENCE, false)
                        .finish()
                        .passed())
                .isTrue();
        assertPrintedProcessEnds();
    }

    /** An orphan that nobody has reaped yet still counts as alive, but has no command any more. */
    private void assertPrintedProcessEnds() {
        Eventually.check(() -> assertThat(ProcessHandle.of(Long.parseLong(lines.get(0)))
                        .flatMap(process -> process.info().command()))
                .isEmpty());
    }

    /** Returns once the script has printed a line. */
    private UserProgram start(String script, Duration patience, boolean stop) throws IOException {
        var program = new UserProgram(
                new ProgramPlan(List.of("sh", "-c", script), patience, stop),
                new ClusterAddresses("grpc", "kafka", "", ""),
                directory.resolve("program.log"),
                History.beginningNow(patience),
                lines::add);
        Eventually.check(() -> assertThat(lines).isNotEmpty());
        return program;
    }
}
