package io.tideline.benchmarks;

import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.local.LocalClusterBuilder;
import io.tideline.testkit.process.JavaCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    Path target() {
        return root.resolve("benchmarks/target");
    }

    /** Creates a cluster for the measurements that compare the systems, and that delete their topics as they go. */
    Testbed testbed(ClusterSetup setup, Path files) throws IOException, InterruptedException {
        if (setup == ClusterSetup.KAFKA) {
            return kafka(files);
        }
        return new TidelineTestbed(
                builder(files, Map.of("log.segment.delete.delay.ms", Testbed.DELETE_DELAY_MS)),
                setup == ClusterSetup.SECURE_TIDELINE
                        ? Optional.of(DevSecurity.prepare(new DevDirectory(files)))
                        : Optional.empty());
    }

    TidelineTestbed tideline(Path files, Map<String, String> defaults) throws IOException {
        return new TidelineTestbed(builder(files, defaults), Optional.empty());
    }

    LocalClusterBuilder builder(Path files, Map<String, String> defaults) {
        return LocalCluster.builder(files)
                .settings(defaults)
                .settings(brokerSettings)
                .java(JavaCommand.from(System.getenv()))
                .notices(Console.ofThisProcess()::warn);
    }

    /** The command line with which a user would start the same cluster. */
    List<String> devCommand(Path files) {
        List<String> command = Lists.newArrayList(
                root.resolve("bin/tideline").toString(), "dev", "--port", "0", "--dir", files.toString());
        brokerSettings.forEach((name, value) -> command.addAll(List.of("-X", name + "=" + value)));
        return command;
    }

    KafkaTestbed kafka(Path files) {
        return new KafkaTestbed(target().resolve("kafka"), files);
    }

    /** Gives {@code run} a new directory. After a failure the directory is kept, for its logs. */
    void use(Object name, Run run) throws IOException, InterruptedException {
        Path files = Files.createTempDirectory(Files.createDirectories(dir).toAbsolutePath(), "run-");
        Console.ofThisProcess().err().println(name + ": starting in " + files);
        run.in(files);
        if (!keep) {
            MoreFiles.deleteRecursively(files, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
