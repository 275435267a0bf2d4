package io.tideline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChaosUsageTest {
    @TempDir
    Path directory;

    @Test
    void badArgumentsAreExplainedAndCreateNothing() {
        Map.of(
                        "--duration=soon", "not a length of time",
                        "--duration=0", "from 5s to 24h",
                        "--faults=kill,flood", "There is no fault 'flood'",
                        "--faults=", "There is no fault ''",
                        "--acks=0", "all or 1",
                        "-b=127.0.0.1:1", "a cluster of its own",
                        "-Xlog.dirs=elsewhere", "chaos chooses log.dirs")
                .forEach((argument, explanation) -> {
                    Run run = Run.of("chaos", "--dir", directory.resolve("new"), argument);
                    assertThat(run.exitCode()).as(argument).isEqualTo(2);
                    assertThat(run.err()).contains(explanation);
                });
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aProgramThatIsMisplacedOrCannotRunIsRefusedBeforeAnythingStarts() {
        Map.of(
                        "python app.py", "goes after --",
                        "python -- app.py", "goes after --",
                        "--", "Name a program",
                        "--stop", "are for a program",
                        "--wait=2h -- true", "from 1s to 1h",
                        "--no-load --acks=1", "--no-load turns off",
                        "--port=70000", "--port must be",
                        "-- no-such-program --help", "not on the PATH",
                        "-- ./no-such-program", "not an executable file")
                .forEach((arguments, explanation) -> {
                    Run run = Run.of(Stream.concat(
                                    Stream.of("chaos", "--dir", directory.resolve("new")),
                                    Stream.of(arguments.split(" ")))
                            .toArray());
                    assertThat(run.exitCode()).as(arguments).isEqualTo(arguments.contains("no-such") ? 1 : 2);
                    assertThat(run.err()).contains(explanation);
                });
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aDirectoryThatHoldsADevClusterIsLeftAlone() throws IOException {
        Path pid = Files.writeString(
                Files.createDirectory(directory.resolve("broker-1")).resolve("pid"), "1");

        Run run = Run.of("chaos", "--dir", directory);

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains("holds broker-1", "Nothing was changed");
        assertThat(pid).hasContent("1");
        assertThat(directory.toFile().list()).containsExactly("broker-1");
    }

    @Test
    void anEarlierRunIsKeptIfSomethingWasAddedToIt() throws IOException {
        for (String name : List.of(".chaos", "report.html", "notes.txt")) {
            Files.createFile(directory.resolve(name));
        }

        assertThat(Run.of("chaos", "--dir", directory).err()).contains("holds notes.txt");
        assertThat(directory.toFile().list()).hasSize(3);
    }
}
