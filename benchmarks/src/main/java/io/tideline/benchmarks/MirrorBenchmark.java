package io.tideline.benchmarks;

import static io.tideline.benchmarks.MedianAndRange.figure;

import com.google.common.collect.Lists;
import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Load;
import io.tideline.chaos.load.LoadRun;
import io.tideline.client.Admin;
import io.tideline.client.MirrorPromotion;
import io.tideline.client.NewMirror;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import io.tideline.testkit.process.Await;
import io.tideline.testkit.process.NodeProcess;
import io.tideline.testkit.process.NodeProcess.Home;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The benchmark of a move from Kafka to Tideline, by Tideline's mirror and by MirrorMaker 2. */
@Command(
        name = "mirror",
        sortOptions = false,
        description = "Copies a backlog from Apache Kafka to a new Tideline cluster, with 'tideline mirror' and with"
                + " MirrorMaker 2, and times the promotion of quiet partitions.")
final class MirrorBenchmark implements Callable<Integer> {
    private static final BenchmarkWorkload SHAPE = BenchmarkWorkload.DEFAULT;
    private static final String TOPIC = "backlog";
    private static final int VALUE_BYTES = 1024;
    private static final int QUIET_PARTITIONS = 100;

    private enum Copier {
        MIRROR,
        MIRROR_MAKER
    }

    private final Console console = Console.ofThisProcess();
    private final Map<Copier, List<BacklogCopy>> copies = new EnumMap<>(Copier.class);
    private final List<Double> promotionSeconds = new ArrayList<>();

    @Option(names = "--backlog", paramLabel = "MB", description = "The disk needs six times this. Default: 5000.")
    private int megabytes = 5_000;

    @Option(names = "--repeats", paramLabel = "N", description = "Default: 3.")
    private int repeats = 3;

    @Mixin
    private Workspace workspace = new Workspace();

    @Override
    public Integer call() throws IOException, InterruptedException {
        UsageException.requireAtLeast(100, megabytes, "--backlog");
        UsageException.requireAtLeast(1, repeats, "--repeats");
        workspace.use(ClusterSetup.KAFKA, files -> {
            try (Testbed source = workspace.kafka(files)) {
                source.start();
                source.createTopic("quiet", QUIET_PARTITIONS, SHAPE.topicSettings());
                write(source, "quiet", QUIET_PARTITIONS, 10_000);
                source.createTopic(TOPIC, SHAPE.partitions(), SHAPE.topicSettings());
                LoadRun backlog = write(source, TOPIC, SHAPE.partitions(), records());
                List<Copier> order = List.of(Copier.values());
                for (int repeat = 0; repeat < repeats; repeat++, order = Lists.reverse(order)) {
                    for (Copier copier : order) {
                        workspace.use(copier, targetFiles -> measure(copier, source, backlog, targetFiles));
                    }
                }
            }
        });
        report();
        return 0;
    }

    private int records() {
        return Math.toIntExact(megabytes * 1_000_000L / VALUE_BYTES);
    }

    private static LoadRun write(Testbed source, String topic, int partitions, int records)
            throws InterruptedException {
        var run = new LoadRun(
                new Load(VALUE_BYTES, false, OptionalInt.empty(), Duration.ofHours(1), records), partitions);
        Driver driver = source.driver(true, SHAPE.producerSettings());
        try (Driver.Writer writer = driver.openWriter(topic)) {
            writer.greet(partitions);
            run.write(writer);
        }
        try (Driver.Reader reader = driver.openReader(topic)) {
            run.readBack(reader);
        }
        return run;
    }

    private void measure(Copier copier, Testbed source, LoadRun backlog, Path files)
            throws IOException, InterruptedException {
        try (TidelineTestbed target = workspace.tideline(files, Map.of())) {
            target.start();
            try (Admin admin = Admin.create(target.cluster().clientSettings(Map.of()))) {
                NewMirror fromSource = NewMirror.from(source.cluster().bootstrapServers());
                BacklogCopy copy;
                if (copier == Copier.MIRROR) {
                    admin.mirrors().create(TOPIC, fromSource.withTopics(TOPIC));
                    copy = BacklogCopy.watch(admin, TOPIC, records(), target.brokers(), List.of());
                    promotionSeconds.add(timePromotion(admin, fromSource));
                } else {
                    Home home = new Home(Files.createDirectory(files.resolve("mirror-maker")));
                    NodeProcess mirrorMaker = startMirrorMaker(home, source, target);
                    try {
                        copy = BacklogCopy.watch(
                                admin, TOPIC, records(), target.brokers(), List.of(ResourceUsage.processOf(home)));
                    } finally {
                        mirrorMaker.kill();
                    }
                }
                console.err().printf("%s: %s MB/s%n", copier, figure(megabytesPerSecond(copy)));
                copies.computeIfAbsent(copier, first -> new ArrayList<>()).add(copy);
            }
            try (Driver.Reader reader = target.driver(true, Map.of()).openReader(TOPIC)) {
                backlog.readAgain(reader);
            }
        }
    }

    /** It gets a task for each partition, large batches, and the heap of Kafka's own start script. */
    private NodeProcess startMirrorMaker(Home home, Testbed source, Testbed target) throws IOException {
        Map<String, String> settings = new HashMap<>(Map.of(
                "clusters",
                "old,new",
                "old.bootstrap.servers",
                source.cluster().bootstrapServers(),
                "new.bootstrap.servers",
                target.cluster().bootstrapServers(),
                "old->new.enabled",
                "true",
                "old->new.topics",
                TOPIC,
                "replication.policy.class",
                "org.apache.kafka.connect.mirror.IdentityReplicationPolicy",
                "replication.factor",
                String.valueOf(BenchmarkWorkload.REPLICAS),
                "plugin.discovery",
                "service_load"));
        settings.putAll(Map.of(
                "tasks.max", String.valueOf(SHAPE.partitions()),
                "new.producer.batch.size", String.valueOf(256 << 10),
                "new.producer.linger.ms", "5"));
        SettingsFile.write(home.settings(), "Written by Tideline's benchmarks.", settings);
        return NodeProcess.start(
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xms256m",
                        "-Xmx2g",
                        "-XX:+UseG1GC",
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                        "-cp",
                        workspace.target().resolve("mirror-maker") + "/*",
                        "org.apache.kafka.connect.mirror.MirrorMaker",
                        home.settings().toString(),
                        "--clusters",
                        "new"),
                home);
    }

    private static double timePromotion(Admin admin, NewMirror fromSource) throws InterruptedException {
        admin.mirrors().create("quiet", fromSource.withTopics("quiet"));
        Await.until(
                "the quiet partitions to be copied",
                () -> admin.mirrors().describe("quiet").partitions().stream()
                                .filter(partition -> partition.lagRecords().orElse(1) == 0)
                                .count()
                        == QUIET_PARTITIONS);
        long start = System.nanoTime();
        MirrorPromotion promotion = admin.mirrors().promote("quiet", "");
        if (promotion.promoted().isEmpty()) {
            throw new CommandFailure("The quiet partitions were not promoted: " + promotion.obstacles());
        }
        return (System.nanoTime() - start) / 1e9;
    }

    private void report() throws IOException {
        var table = new ResultTable("Figure", "Mirror", "Range", "MirrorMaker 2", "Range", "Ratio");
        addRow(table, "MB/s", MirrorBenchmark::megabytesPerSecond);
        addRow(table, "Seconds to the first record", copy -> copy.untilFirst().toMillis() / 1e3);
        addRow(table, "CPU seconds, brokers and copier", copy -> copy.cpu().toMillis() / 1e3);
        addRow(table, "Peak resident MB, largest broker", copy -> copy.peakBrokerBytes() / 1e6);
        addRow(table, "Peak resident MB, brokers and copier", copy -> copy.peakTotalBytes() / 1e6);
        MedianAndRange promotion = MedianAndRange.of(promotionSeconds);
        console.println("%s %,d MB in %d partitions, %d times.%n%n%s%n%nPromoting %d quiet partitions: %s s (%s)."
                .formatted(
                        Workspace.machine(),
                        megabytes,
                        SHAPE.partitions(),
                        repeats,
                        table.toText(),
                        QUIET_PARTITIONS,
                        promotion.medianText(),
                        promotion.rangeText()));
    }

    private void addRow(ResultTable table, String name, ToDoubleFunction<BacklogCopy> figure) {
        MedianAndRange ours = medianOf(Copier.MIRROR, figure);
        MedianAndRange theirs = medianOf(Copier.MIRROR_MAKER, figure);
        table.add(
                name,
                ours.medianText(),
                ours.rangeText(),
                theirs.medianText(),
                theirs.rangeText(),
                ours.over(theirs).ratioText());
    }

    private MedianAndRange medianOf(Copier copier, ToDoubleFunction<BacklogCopy> figure) {
        return MedianAndRange.of(copies.getOrDefault(copier, List.of()).stream()
                .map(figure::applyAsDouble)
                .toList());
    }

    private static double megabytesPerSecond(BacklogCopy copy) {
        return copy.recordsPerSecond() * VALUE_BYTES / 1e6;
    }
}
