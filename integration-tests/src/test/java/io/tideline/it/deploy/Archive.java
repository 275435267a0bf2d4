package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** What {@code mvn package} has built. */
final class Archive {
    private static Path unpacked;

    private Archive() {}

    static Path sources() {
        return Prerequisites.projectRoot().resolve("deploy");
    }

    static Path file() throws IOException {
        Path target = Files.createDirectories(sources().resolve("target"));
        try (Stream<Path> files = Files.list(target)) {
            Optional<Path> archive =
                    files.filter(file -> file.toString().endsWith(".tar.gz")).findFirst();
            Prerequisites.require(archive.isPresent(), "There is no archive. 'mvn verify' builds it first.");
            return archive.orElseThrow();
        }
    }

    /** One installation for all tests, run once, as an image's would be. */
    static synchronized Path installation() throws IOException, InterruptedException {
        if (unpacked == null) {
            Path folder = Files.createTempDirectory(sources().resolve("target"), "an installation ");
            Command.program(folder, "tar", "xzf", file().toString(), "--strip-components=1")
                    .succeeds();
            var version = new ProcessBuilder(folder + "/bin/tideline", "--version").directory(folder.toFile());
            // The first run rehearses with a broker, which must not take the settings that are meant for the real one.
            version.environment().put("TIDELINE_LOG_DIRS", folder + "/precious");
            assertThat(Command.start(version).succeeds().output()).matches("tideline \\d\\S+\n");
            assertThat(folder.resolve("precious")).doesNotExist();
            unpacked = folder;
        }
        return unpacked;
    }
}
