package io.tideline.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** What a test needs from outside the project. Without it the test is skipped, or fails when {@code CI=true}. */
public final class Prerequisites {
    private Prerequisites() {}

    public static Path projectRoot() {
        return Path.of(System.getProperty("tideline.root", ".."))
                .toAbsolutePath()
                .normalize();
    }

    /** A file or folder under {@code ../shared}. Read-only: copy what a test opens for writing. */
    public static Path shared(String name) {
        Path path = projectRoot().resolveSibling("shared").resolve(name);
        require(Files.exists(path), path + " is missing");
        return path;
    }

    public static Path program(String name) {
        Optional<Path> found = Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst();
        require(found.isPresent(), name + " is not on the PATH");
        return found.orElseThrow();
    }

    public static void require(boolean present, String whatIsMissing) {
        if (!present && "true".equals(System.getenv("CI"))) {
            throw new AssertionError(whatIsMissing);
        }
        assumeTrue(present, whatIsMissing);
    }
}
