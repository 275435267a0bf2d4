package io.tideline.benchmarks;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tideline.testkit.console.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options that every measurement takes, and the directories in which its clusters run. */
final class Workspace {
    interface Run {
        void in(Path files) throws IOException, InterruptedException;
    }

    private final Path root = Path.of(System.getProperty("tideline.root", "."));

    @Option(names = "--dir", paramLabel = "DIR", description = "The disk to use. Default: benchmarks/target.")
    private Path dir = root.resolve("benchmarks/target");

    @Option(names = "--keep", description = "Keeps the brokers' files, as a failure does.")
    private boolean keep;

    @Option(names = "-X", paramLabel = "KEY=VALUE", description = "A setting for Tideline's brokers.")
    private Map<String, String> brokerSettings = new LinkedHashMap<>();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    static String machine() {
        return "%d cores, %s %s, JDK %s."
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        Runtime.version());
    }

    Map<String, String> brokerSettings() {
        return brokerSettings;
    }

    Path target() {
        return root.resolve("benchmarks/target");
    }

    Cluster cluster(Setup setup, Path files) {
        return setup == Setup.KAFKA
                ? kafka(files)
                : new TidelineCluster(
                        root.resolve("bin/tideline"), files, brokerSettings, setup == Setup.SECURE_TIDELINE);
    }

    KafkaCluster kafka(Path files) {
        return new KafkaCluster(target().resolve("kafka"), files);
    }

    /** Gives {@code run} a new directory. After a failure that stays, for the sake of the logs. */
    void use(Object name, Run run) throws IOException, InterruptedException {
        Path files = Files.createTempDirectory(Files.createDirectories(dir).toAbsolutePath(), "run-");
        Console.ofThisProcess().err().println(name + ": starting in " + files);
        run.in(files);
        if (!keep) {
            MoreFiles.deleteRecursively(files, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
