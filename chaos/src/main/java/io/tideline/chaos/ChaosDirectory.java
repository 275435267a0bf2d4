package io.tideline.chaos;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.DirectoryLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The directory of a chaos run. A run replaces an earlier run's files, and refuses a directory with any others. */
public record ChaosDirectory(Path root) {
    public static final String DEFAULT_PATH = ".tideline/chaos";

    private static final String MARKER = ".chaos";
    private static final Pattern OURS = Pattern.compile(
            "(broker|zookeeper)-[123]|history|report\\.html|result\\.json|cluster\\.json(\\.tmp)?|program\\.log(\\.1)?");
    private static final Set<String> KEPT = Set.of(MARKER, ".lock", ".DS_Store");

    public ChaosDirectory {
        root = root.toAbsolutePath().normalize();
    }

    public Path history() {
        return root.resolve("history");
    }

    public Path report() {
        return root.resolve("report.html");
    }

    public Path result() {
        return root.resolve("result.json");
    }

    /** The file of the cluster's addresses, which exists while the cluster is up. */
    public Path addresses() {
        return root.resolve("cluster.json");
    }

    public Path programLog() {
        return root.resolve("program.log");
    }

    /** Locks the directory, and clears the last run out of it. */
    public DirectoryLock claim() throws IOException {
        boolean marked = Files.exists(root.resolve(MARKER));
        for (String name : contents()) {
            if (!marked || !OURS.matcher(name).matches()) {
                throw new CommandFailure(
                        "%s holds %s, which is not from a chaos run. Nothing was changed. Name a new or empty directory with --dir."
                                .formatted(root, name));
            }
        }
        DirectoryLock lock = DirectoryLock.tryAcquire(root)
                .orElseThrow(() -> new CommandFailure(
                        "Another 'tideline chaos' is running in %s. Wait for it, or choose another directory with --dir."
                                .formatted(root)));
        try {
            Files.writeString(
                    root.resolve(MARKER), "The next 'tideline chaos' in this directory replaces its contents.\n");
            for (String name : contents()) {
                MoreFiles.deleteRecursively(root.resolve(name), RecursiveDeleteOption.ALLOW_INSECURE);
            }
            Files.createDirectory(history());
            return lock;
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    private List<String> contents() throws IOException {
        if (!Files.exists(root)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(root)) {
            return entries.map(entry -> String.valueOf(entry.getFileName()))
                    .filter(name -> !KEPT.contains(name))
                    .sorted()
                    .toList();
        }
    }
}
