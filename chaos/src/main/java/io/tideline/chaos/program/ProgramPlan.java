package io.tideline.chaos.program;

import com.google.common.base.Splitter;
import io.tideline.testkit.console.CommandFailure;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The user's program, and how it is to end.
 *
 * @param patience how long it has to exit, once the cluster has healed
 * @param stop whether it gets SIGTERM when that wait begins
 */
public record ProgramPlan(List<String> command, Duration patience, boolean stop) {
    /** Fails on a mistyped command, before a cluster is started for it. */
    public void requireRunnable() {
        String name = command.get(0);
        if (find(name).isEmpty()) {
            throw new CommandFailure("Cannot run '%s': %s."
                    .formatted(name, name.contains("/") ? "it is not an executable file" : "it is not on the PATH"));
        }
    }

    /** Finds a program as a shell would. */
    static Optional<Path> find(String name) {
        List<String> folders = name.contains("/")
                ? List.of("")
                : Splitter.on(File.pathSeparatorChar)
                        .splitToList(System.getenv().getOrDefault("PATH", ""));
        return folders.stream()
                .map(folder -> Path.of(folder).resolve(name))
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }
}
