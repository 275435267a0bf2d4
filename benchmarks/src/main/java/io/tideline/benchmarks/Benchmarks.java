package io.tideline.benchmarks;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.google.common.collect.Lists;
import io.tideline.testkit.console.Commands;
import io.tideline.testkit.console.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The benchmark command. It compares Tideline with Kafka, and has the other measurements as subcommands. */
@Command(
        name = "benchmarks/run",
        sortOptions = false,
        subcommands = {
            FailoverBenchmark.class,
            SaturationBenchmark.class,
            OverloadBenchmark.class,
            GrowthBenchmark.class,
            GroupsBenchmark.class,
            MirrorBenchmark.class,
            TopicsBenchmark.class,
            TransactionsBenchmark.class,
            TestKitBenchmark.class
        },
        description = "Measures Tideline and Apache Kafka, one at a time: three brokers, acks=all, replication factor"
                + " 3, min.insync.replicas=2. Every record is read back and checked.")
public final class Benchmarks implements Callable<Integer> {
    private final Console console = Console.ofThisProcess();

    private final Results results = new Results();

    @Option(
            names = "--contenders",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES}. Default: those that are not secure.")
    private List<SystemUnderTest> systems = SystemUnderTest.PLAIN;

    @Option(
            names = "--secure",
            description = "Measures each Tideline contender with TLS, a password and ACLs too, and compares.")
    private boolean secure;

    @Option(
            names = "--workloads",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
    private List<BenchmarkWorkload> workloads = List.of(BenchmarkWorkload.values());

    @Mixin
    private RunDurations durations = new RunDurations();

    @Option(
            names = "--report",
            paramLabel = "DIR",
            description = "Where performance.md and performance.svg go. Default: benchmarks/target.")
    private @Nullable Path reports;

    @Option(names = "--jfr", paramLabel = "DIR", description = "Profiles Tideline's brokers, repeat by repeat.")
    private @Nullable Path profiles;

    @Mixin
    private Workspace workspace = new Workspace();

    public static void main(String[] args) {
        // Kafka's clients warn of every connection to a broker that is still starting.
        ((Logger) LoggerFactory.getLogger("org.apache.kafka")).setLevel(Level.ERROR);
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
        var benchmarks = new Benchmarks();
        System.exit(Commands.configure(new CommandLine(benchmarks), benchmarks.console)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        durations.check();
        var report = new BenchmarkReport(results, Workspace.machine() + " " + durations);
        Path directory = Files.createDirectories(reports == null ? workspace.target() : reports);
        try {
            for (ClusterSetup setup : ClusterSetup.values()) {
                List<SystemUnderTest> sharing = Stream.of(SystemUnderTest.values())
                        .filter(system -> system.setup() == setup && isChosen(system))
                        .toList();
                measureUnderLoad(setup, sharing);
                measureLaunches(setup, sharing);
            }
        } finally {
            // A failure in the last minute should not cost all that was measured before it.
            report.saveIn(directory);
            console.err().println("The report is in " + directory + ".");
        }
        console.println(report.toText());
        return 0;
    }

    private boolean isChosen(SystemUnderTest system) {
        return systems.contains(system)
                || (secure && system.withoutSecurity().filter(systems::contains).isPresent());
    }

    private void measureUnderLoad(ClusterSetup setup, List<SystemUnderTest> sharing)
            throws IOException, InterruptedException {
        List<BenchmarkWorkload> loads = workloads.stream()
                .distinct()
                .filter(workload -> workload != BenchmarkWorkload.LAUNCH)
                .toList();
        if (sharing.isEmpty() || loads.isEmpty()) {
            return;
        }
        workspace.use(setup, files -> {
            try (Testbed cluster = workspace.testbed(setup, files)) {
                cluster.start();
                var sampler = new Sampler(cluster, durations.backlogMebibytes());
                console.err()
                        .println(
                                setup + ": warming up for " + durations.warmup().toSeconds() + " s");
                // The first recording makes a JVM throw compiled code away, so it must not come after the warm-up.
                profiled(setup, cluster, setup + "-warmup", () -> sampler.warmUp(sharing, loads, durations.warmup()));
                for (BenchmarkWorkload workload : loads) {
                    repeat(cluster, sampler, sharing, workload);
                }
            }
        });
    }

    /** The systems alternate, also in which goes first, so that a drift of the machine affects both alike. */
    private void repeat(Testbed cluster, Sampler sampler, List<SystemUnderTest> sharing, BenchmarkWorkload workload)
            throws IOException, InterruptedException {
        Optional<CpuSteal> before = CpuSteal.sinceBoot();
        for (int repeat = 1; repeat <= durations.repeats(); repeat++) {
            for (SystemUnderTest system : repeat % 2 == 1 ? sharing : Lists.reverse(sharing)) {
                profiled(
                        system.setup(),
                        cluster,
                        system + "-" + workload + "-" + repeat,
                        () -> keep(system, workload, sampler.sample(system, workload, durations.duration())));
            }
        }
        CpuSteal.sinceBoot()
                .flatMap(after -> before.map(after::percentSince))
                .ifPresent(percent -> console.err().printf("The host took %.1f%% of the CPU meanwhile.%n", percent));
    }

    /**
     * Call it after the load, which warms the client. A secure launch is skipped: it would mostly time key generation.
     */
    private void measureLaunches(ClusterSetup setup, List<SystemUnderTest> sharing)
            throws IOException, InterruptedException {
        if (!workloads.contains(BenchmarkWorkload.LAUNCH) || setup == ClusterSetup.SECURE_TIDELINE) {
            return;
        }
        for (SystemUnderTest system : sharing) {
            for (int repeat = 1; repeat <= durations.repeats(); repeat++) {
                workspace.use(
                        setup,
                        files -> keep(
                                system,
                                BenchmarkWorkload.LAUNCH,
                                setup == ClusterSetup.KAFKA
                                        ? LaunchTimer.ofKafka(workspace.kafka(files))
                                        : LaunchTimer.ofTideline(
                                                workspace.devCommand(files), files, system.usesKafkaClient())));
            }
        }
    }

    private void keep(SystemUnderTest system, BenchmarkWorkload workload, Sample sample) {
        results.add(system, workload, sample);
        Metric headline = Metric.of(workload).get(0);
        console.err().printf("%s: %s: %s %s%n", system, workload, MedianAndRange.figure(headline.in(sample)), headline);
    }

    private void profiled(ClusterSetup setup, Testbed cluster, String name, Work work)
            throws IOException, InterruptedException {
        if (profiles == null || setup == ClusterSetup.KAFKA) {
            work.run();
            return;
        }
        var recording = new FlightRecording(cluster.brokers(), profiles, name);
        recording.start();
        work.run();
        recording.save();
    }

    private interface Work {
        void run() throws IOException, InterruptedException;
    }
}
