package io.tideline.cli.chaos;

import com.google.common.base.Splitter;
import io.tideline.chaos.ChaosDirectory;
import io.tideline.chaos.ChaosRun;
import io.tideline.chaos.fault.FaultKind;
import io.tideline.chaos.fault.FaultSchedule;
import io.tideline.chaos.history.History;
import io.tideline.chaos.program.ProgramPlan;
import io.tideline.chaos.report.ChaosFindings;
import io.tideline.chaos.report.ChaosResult;
import io.tideline.chaos.report.HtmlReport;
import io.tideline.chaos.workload.Workload;
import io.tideline.chaos.workload.bank.BankWorkload;
import io.tideline.chaos.workload.group.GroupWorkload;
import io.tideline.chaos.workload.records.RecordsWorkload;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.console.StopRequest;
import io.tideline.testkit.cluster.Ports;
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
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command {@code tideline chaos}. */
@Command(
        name = "chaos",
        description = {
            "Breaks a cluster of its own under load, and checks that nothing acked was lost.",
            "After --, name a program of yours to run through the faults."
        },
        showEndOfOptionsDelimiterInUsageHelp = true)
public final class ChaosCommand implements Callable<Integer> {
    private static final Duration MIN_DURATION = Duration.ofSeconds(5);
    private static final Duration MAX_DURATION = Duration.ofDays(1);
    private static final Duration DEFAULT_WAIT = Duration.ofSeconds(60);
    private static final Duration MAX_WAIT = Duration.ofHours(1);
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

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The first Kafka port. gRPC ports start 100 above it. Default: 0, which takes free ones.")
    private int port;

    @Option(names = "--no-load", description = "Runs none of its own clients, and so none of their checks.")
    private boolean noLoad;

    @Option(
            names = "--wait",
            paramLabel = "TIME",
            description = "How long COMMAND has to exit once the cluster has healed. Default: 60s.")
    private @Nullable Duration wait;

    @Option(
            names = "--stop",
            description =
                    "Sends COMMAND a SIGTERM once the cluster has healed. For a service, which never exits by itself.")
    private boolean stop;

    @Parameters(
            paramLabel = "COMMAND",
            description =
                    "A program and its arguments. It finds the cluster in KAFKA_BOOTSTRAP_SERVERS or TIDELINE_BOOTSTRAP_SERVERS. The run fails if it does.")
    private List<String> command = new ArrayList<>();

    @Spec
    private @Nullable CommandSpec spec;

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
        program().ifPresent(ProgramPlan::requireRunnable);
        // A broker may be restarted while ZooKeeper is away, and must not give up on it.
        Map<String, String> settings = options.localBrokerSettings(console, "chaos");
        settings.putIfAbsent("zookeeper.connection.timeout.ms", "180000");
        // One partition is enough for a few groups.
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
                .proxied(port == 0 ? Optional.empty() : Optional.of(Ports.from(port, History.BROKERS.size())))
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
        return noLoad ? List.of() : List.of(new RecordsWorkload(acks), new BankWorkload(seed), new GroupWorkload());
    }

    private Optional<ProgramPlan> program() {
        return command.isEmpty()
                ? Optional.empty()
                : Optional.of(new ProgramPlan(command, Objects.requireNonNullElse(wait, DEFAULT_WAIT), stop));
    }

    private ChaosFindings run(LocalCluster cluster, FaultSchedule schedule, ChaosDirectory directory)
            throws IOException {
        console.say("Seed %d. Starting 3 ZooKeeper servers and 3 brokers in %s...".formatted(seed, directory.root()));
        var stopRequest = StopRequest.onSignals();
        try {
            return new ChaosRun(cluster, directory, workloads(), program(), console).run(schedule, duration);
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
        if (noLoad && !acks.equals("all")) {
            throw new UsageException("--acks is for the run's own clients, which --no-load turns off.");
        }
        int highestPort = Ports.highestFirstPort(History.BROKERS.size());
        if (port < 0 || port > highestPort) {
            throw new UsageException("--port must be from 0 to %d, not %d.".formatted(highestPort, port));
        }
        checkProgramArguments();
        if (!options.brokers().isEmpty()) {
            throw new UsageException("chaos starts a cluster of its own, and breaks no other. Leave out -b.");
        }
    }

    private void checkProgramArguments() {
        if (command.isEmpty() && (stop || wait != null)) {
            throw new UsageException("--stop and --wait are for a program. Name one after --.");
        }
        if (wait != null && (wait.compareTo(Duration.ofSeconds(1)) < 0 || wait.compareTo(MAX_WAIT) > 0)) {
            throw new UsageException("--wait must be from 1s to 1h.");
        }
        // Without the delimiter, an option that was meant for the program could be taken for ours.
        List<String> given = Objects.requireNonNull(spec)
                .root()
                .commandLine()
                .getParseResult()
                .originalArgs();
        int delimiter = given.indexOf("--");
        if (command.size() != (delimiter < 0 ? 0 : given.size() - delimiter - 1)) {
            throw new UsageException(
                    "'%s' is not an option. A program to run goes after --.".formatted(command.get(0)));
        }
        if (delimiter >= 0 && command.isEmpty()) {
            throw new UsageException("Name a program to run after --.");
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
        line.append(port == 0 ? "" : " --port " + port)
                .append(noLoad ? " --no-load" : "")
                .append(wait == null ? "" : " --wait " + wait.toSeconds() + "s")
                .append(stop ? " --stop" : "");
        new TreeMap<>(options.settings()).forEach((name, value) -> line.append(" -X " + quote(name + "=" + value)));
        if (!command.isEmpty()) {
            line.append(" --");
            command.forEach(word -> line.append(' ').append(quote(word)));
        }
        return line.toString();
    }

    private static String quote(String word) {
        return word.matches("[\\w@%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    /** Ctrl-C reaches the brokers too, so what they did from then on proves nothing. */
    private static CommandFailure interrupted(Exception cause) {
        return new CommandFailure("Interrupted, so nothing was checked. The cluster is stopped.", cause);
    }
}
