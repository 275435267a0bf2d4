package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.testing.Prerequisites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class LauncherTest {
    @Test
    void buildsOnceAndRunsThroughALinkFromAnywhere(@TempDir Path directory) throws Exception {
        Prerequisites.program("mvn");
        Path link = Files.createSymbolicLink(
                directory.resolve("a link"), Prerequisites.projectRoot().resolve("bin/tideline"));
        var version = new ProcessBuilder(link.toString(), "--version").directory(directory.toFile());

        try (Command first = Command.start(version);
                Command second = Command.start(version)) {
            // A build can outlast the patience that suits other commands.
            first.handle().onExit().get(10, TimeUnit.MINUTES);
            assertThat(first.result()).matches("tideline \\d\\S+\n");
            assertThat(second.result()).isEqualTo(first.output());
            assertThat(first.errors() + second.errors()).doesNotContainPattern("(?s)Building.*Building");
        }
        assertThat(Command.start(version).succeeds().errors()).isEmpty();
    }
}
