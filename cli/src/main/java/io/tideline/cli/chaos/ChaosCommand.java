package io.tideline.cli.chaos;

import com.google.common.base.Splitter;
import io.tideline.chaos.ChaosDirectory;
import io.tideline.chaos.ChaosRun;
import io.tideline.chaos.fault.FaultKind;
import io.tideline.chaos.fault.FaultSchedule;
import io.tideline.chaos.history.History;
import io.tideline.chaos.report.ChaosResult;
import io.tideline.chaos.report.HtmlReport;
import io.tideline.chaos.workload.Workload;
import io.tideline.chaos.workload.bank.BankWorkload;
import io.tideline.chaos.workload.group.GroupWorkload;
import io.tideline.chaos.workload.records.RecordsWorkload;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.console.StopRequest;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.OutputClosedException;
import io.tideline.testkit.console.UsageException;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.DirectoryLock;
import io.tideline.testkit.process.JavaCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code tideline chaos}. */
@Command(
        name = "chaos",
        description = "Breaks a cluster of its own under load, and checks that nothing acked was lost.")
public final class ChaosCommand implements Callable<Integer> {
    private static final Duration MIN_DURATION = Duration.ofSeconds(5);
    private static final Duration MAX_DURATION = Duration.ofDays(1);
    private static final int ZOOKEEPERS = 3;
    private static final int MAX_RANDOM_SEED = 1_000_000;

    private final Console console;
    private final GlobalOptions options;

    @Option(names = "--duration", paramLabel = "TIME", description = "How long to inject faults. Default: 60s.")
    private Duration duration = Duration.ofSeconds(60);

    @Option(names = "--seed", paramLabel = "N", description = "Chooses the faults. Default: a random one.")
    private long seed = ThreadLocalRandom.current().nextInt(MAX_RANDOM_SEED);

    @Option(
            names = "--faults",
            paramLabel = "FAULT,...",
            completionCandidates = FaultNames.class,
            description = "Any of: ${COMPLETION-CANDIDATES}. Default: all of them.")
    private @Nullable String faults;

    @Option(names = "--acks", paramLabel = "all|1", description = "With 1, expect records to be lost. Default: all.")
    private String acks = "all";

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            description = "For the cluster, the history and the report. An earlier run there is replaced. Default: "
                    + ChaosDirectory.DEFAULT_PATH + ".")
    private Path dir = Path.of(ChaosDirectory.DEFAULT_PATH);

    static final class FaultNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.of(FaultKind.values()).map(FaultKind::label).iterator();
        }
    }

    public ChaosCommand(Console console, GlobalOptions options) {
        this.console = console;
        this.options = options;
    }

    @Override
    public Integer call() throws IOException {
        checkArguments();
        var schedule = new FaultSchedule(seed, faultKinds(), acks.equals("1"));
        var directory = new ChaosDirectory(dir);
        // A broker may be restarted while ZooKeeper is away, and must not give up on it.
        Map<String, String> settings = options.localBrokerSettings(console, "chaos");
        settings.putIfAbsent("zookeeper.connection.timeout.ms", "180000");
        // One partition is enough for the one group, and the report has a row for every partition.
        settings.putIfAbsent("offsets.topic.num.partitions", "1");
        // One partition for each broker, so that most faults hit a transaction coordinator.
        settings.putIfAbsent("transaction.state.log.num.partitions", "3");
        // Restarts are frequent and the load is light, so the optimizing compiler would never pay for itself.
        JavaCommand java = new JavaCommand(List.of("-XX:TieredStopAtLevel=1"))
                .with(JavaCommand.from(console.environment()).extraOptions());
        // The run reports a process's exit as a violation, so the cluster's own notices would only repeat it.
        try (var cluster = LocalCluster.builder(directory.root())
                .brokers(History.BROKERS.size())
                .zooKeepers(ZOOKEEPERS)
                .proxied()
                .settings(settings)
                .java(java)
                .notices(notice -> {})
                .build()) {
            DirectoryLock lock = directory.claim();
            try (lock) {
                return report(
                        new ChaosResult(seed, duration, acks, commandLine(), run(cluster, schedule, directory)),
                        directory);
            }
        }
    }

    private List<Workload> workloads() {
        return List.of(new RecordsWorkload(acks), new BankWorkload(seed), new GroupWorkload());
    }

    private History run(LocalCluster cluster, FaultSchedule schedule, ChaosDirectory directory) throws IOException {
        console.say("Seed %d. Starting 3 ZooKeeper servers and 3 brokers in %s...".formatted(seed, directory.root()));
        var stopRequest = StopRequest.onSignals();
        try {
            cluster.startAll();
            return new ChaosRun(cluster, workloads(), console).run(schedule, duration, directory.history());
        } catch (InterruptedException e) {
            throw interrupted(e);
        } catch (IOException | RuntimeException e) {
            if (stopRequest.isRaised()) {
                throw interrupted(e);
            }
            throw e;
        } finally {
            stopRequest.acknowledge();
            cluster.killAll();
        }
    }

    private int report(ChaosResult result, ChaosDirectory directory) throws IOException {
        String json = result.toJson(directory.report()).toString();
        Files.writeString(directory.result(), json + "\n");
        Files.writeString(directory.report(), new HtmlReport(result).render());
        try {
            console.println(options.isJson() ? json : result.toText(directory.report()));
        } catch (OutputClosedException e) {
            console.warn("The result is in " + directory.result() + ".");
        }
        if (result.passed()) {
            return 0;
        }
        console.warn("The run failed. To repeat its faults: " + result.command());
        return 1;
    }

    private void checkArguments() {
        if (duration.compareTo(MIN_DURATION) < 0 || duration.compareTo(MAX_DURATION) > 0) {
            throw new UsageException("--duration must be from 5s to 24h.");
        }
        if (!acks.equals("all") && !acks.equals("1")) {
            throw new UsageException("--acks must be all or 1, not '" + acks + "'.");
        }
        if (!options.brokers().isEmpty()) {
            throw new UsageException("chaos starts a cluster of its own, and breaks no other. Leave out -b.");
        }
    }

    private Set<FaultKind> faultKinds() {
        if (faults == null) {
            return EnumSet.allOf(FaultKind.class);
        }
        return Splitter.on(',')
                .trimResults()
                .splitToStream(faults)
                .map(name -> FaultKind.named(name)
                        .orElseThrow(() -> new UsageException("There is no fault '%s'. --faults takes any of: %s."
                                .formatted(name, String.join(", ", new FaultNames())))))
                .collect(Collectors.toSet());
    }

    private String commandLine() {
        var line = new StringBuilder("tideline chaos --seed " + seed + " --duration " + duration.toSeconds() + "s");
        if (faults != null) {
            line.append(" --faults ").append(faults.replace(" ", ""));
        }
        if (!acks.equals("all")) {
            line.append(" --acks ").append(acks);
        }
        new TreeMap<>(options.settings()).forEach((name, value) -> line.append(" -X " + name + "=" + value));
        return line.toString();
    }

    /** Ctrl-C reaches the brokers too, so what they did from then on proves nothing. */
    private static CommandFailure interrupted(Exception cause) {
        return new CommandFailure("Interrupted, so nothing was checked. The cluster is stopped.", cause);
    }
}
