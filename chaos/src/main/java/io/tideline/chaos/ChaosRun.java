package io.tideline.chaos;

import com.google.common.io.Closer;
import io.tideline.chaos.cluster.ClusterPoller;
import io.tideline.chaos.fault.FaultSchedule;
import io.tideline.chaos.fault.Nemesis;
import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Verdict;
import io.tideline.chaos.program.ProgramOutcome;
import io.tideline.chaos.program.ProgramPlan;
import io.tideline.chaos.program.UserProgram;
import io.tideline.chaos.report.ChaosFindings;
import io.tideline.chaos.review.ClientReview;
import io.tideline.chaos.review.ClientReviewer;
import io.tideline.chaos.workload.FinalLogs;
import io.tideline.chaos.workload.Workload;
import io.tideline.client.Admin;
import io.tideline.client.NewTopic;
import io.tideline.client.PartitionDescription;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.log.format.CorruptLogException;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Progress;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.Await;
import io.tideline.testkit.process.RunningNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** One chaos run, from the cluster's start: load and the user's program, faults, healing, and the checks. */
public final class ChaosRun {
    /** A broker that was fenced again and again stays away for up to 64 s. */
    private static final Duration CONVERGENCE_TIMEOUT = Duration.ofSeconds(150);

    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(60);
    /** The shorter wait for a cluster that has already failed to converge. */
    private static final Duration BRIEFLY = Duration.ofSeconds(5);

    /** The faults wait this long for the program's first write, so that a slow start does not miss them. */
    private static final Duration FIRST_WRITE_TIMEOUT = Duration.ofSeconds(20);

    private final LocalCluster cluster;
    private final ChaosDirectory directory;
    private final List<Workload> workloads;
    private final Optional<ProgramPlan> programPlan;
    private final Console console;
    private final long startNanos = System.nanoTime();
    private volatile Supplier<String> status = () -> "Starting the cluster";

    public ChaosRun(
            LocalCluster cluster,
            ChaosDirectory directory,
            List<Workload> workloads,
            Optional<ProgramPlan> programPlan,
            Console console) {
        this.cluster = cluster;
        this.directory = directory;
        this.workloads = workloads;
        this.programPlan = programPlan;
        this.console = console;
    }

    public ChaosFindings run(FaultSchedule schedule, Duration duration) throws IOException, InterruptedException {
        try (var closer = Closer.create();
                var progress = new Progress(console)) {
            progress.show(() -> "%s (%d s in all)"
                    .formatted(status.get(), TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNanos)));
            cluster.startAll();
            Admin admin = Admin.create(cluster.clientSettings(Map.of()));
            closer.register(admin::close);
            List<TopicPartition> partitions = createTopics(admin);
            closer.register(() -> Files.deleteIfExists(directory.addresses()));
            cluster.addresses().write(directory.addresses());
            var history = History.beginningNow(duration);
            narrate(history, "The cluster is up. Kafka clients reach it at " + cluster.bootstrapServers());
            Optional<ProgramOutcome> outcome;
            Set<String> ownTopics =
                    partitions.stream().map(TopicPartition::topic).collect(Collectors.toSet());
            try (var poller = new ClusterPoller(cluster, history, ownTopics)) {
                poller.start();
                startWorkloads(history, closer);
                Optional<UserProgram> program = startProgram(history, closer);
                var arena = new Nemesis.Arena(cluster, poller, history, what -> narrate(history, what));
                injectFaults(new Nemesis(arena, schedule), duration, program, history);
                begin(history, "The faults are over. Waiting for the cluster to converge");
                cluster.links().network().heal();
                boolean whole = converges(poller::whatIsAmiss, history.verdict());
                outcome = program.isPresent() ? Optional.of(awaitProgram(program.get(), history)) : Optional.empty();
                settle(whole, admin, history);
            }
            long endMs = history.nowMs();
            cluster.killAll();
            begin(history, "Checking the logs");
            return new ChaosFindings(history, endMs, outcome, check(partitions, history));
        }
    }

    private void startWorkloads(History history, Closer closer) throws IOException, InterruptedException {
        if (!workloads.isEmpty()) {
            begin(history, "Starting the run's own clients");
        }
        for (Workload workload : workloads) {
            closer.register(workload::close);
            workload.start(new Workload.Site(cluster.clientSettings(Map.of()), directory.history(), history));
        }
    }

    private Optional<UserProgram> startProgram(History history, Closer closer)
            throws IOException, InterruptedException {
        if (programPlan.isEmpty()) {
            return Optional.empty();
        }
        begin(
                history,
                "Starting the program. The faults begin at its first write, or in %d s"
                        .formatted(FIRST_WRITE_TIMEOUT.toSeconds()));
        var program = new UserProgram(
                programPlan.get(),
                cluster.addresses(),
                directory.programLog(),
                history,
                line -> narrate(history, "| " + line));
        closer.register(program::close);
        Await.within(
                FIRST_WRITE_TIMEOUT,
                () -> !program.isRunning() || !history.userTopics().written().isEmpty());
        return Optional.of(program);
    }

    private ProgramOutcome awaitProgram(UserProgram program, History history) throws InterruptedException {
        ProgramPlan plan = programPlan.orElseThrow();
        if (program.isRunning()) {
            begin(
                    history,
                    "%s up to %d s for the program to exit"
                            .formatted(
                                    plan.stop() ? "Sending SIGTERM, and waiting" : "Waiting",
                                    plan.patience().toSeconds()));
        }
        ProgramOutcome outcome = program.finish();
        begin(history, "The program " + outcome.ending());
        return outcome;
    }

    private List<TopicPartition> createTopics(Admin admin) {
        List<TopicPartition> partitions = new ArrayList<>();
        for (Workload workload : workloads) {
            for (NewTopic topic : workload.topics()) {
                admin.createTopic(topic)
                        .partitions()
                        .forEach(created -> partitions.add(new TopicPartition(topic.name(), created.partition())));
            }
        }
        return partitions;
    }

    private void injectFaults(Nemesis nemesis, Duration duration, Optional<UserProgram> program, History history)
            throws IOException, InterruptedException {
        long endMs = history.nowMs() + duration.toMillis();
        status = () -> "%7s  of %s, %s"
                .formatted(
                        History.clock(history.nowMs()),
                        History.clock(endMs),
                        ProgressCounter.countOf(
                                history.traffic().acked() + history.userTopics().records(), "record"));
        try {
            nemesis.runUntil(endMs, () -> program.map(UserProgram::isRunning).orElse(true));
        } catch (CommandFailure e) {
            if (cluster.casualties().isEmpty()) {
                history.verdict().violated(Check.NO_CONVERGENCE, String.valueOf(e.getMessage()));
            }
        }
    }

    private void settle(boolean whole, Admin admin, History history) throws IOException, InterruptedException {
        Verdict verdict = history.verdict();
        for (Workload workload : workloads) {
            workload.finish(whole ? DRAIN_TIMEOUT : BRIEFLY);
        }
        if (whole) {
            converges(() -> whatIsUnreplicated(admin), verdict);
        }
        for (Map.Entry<Node, RunningNode> dead : cluster.casualties().entrySet()) {
            RunningNode process = dead.getValue();
            verdict.violated(
                    Check.DIED,
                    "%s exited with code %d. %s"
                            .formatted(dead.getKey(), process.onExit().join(), process.describeLog()));
        }
    }

    /** Gives up at once if a process has died, which is a finding of its own. */
    private boolean converges(Supplier<Optional<String>> whatIsAmiss, Verdict verdict) throws InterruptedException {
        var amiss = new AtomicReference<>(Optional.<String>empty());
        boolean inTime = Await.within(CONVERGENCE_TIMEOUT, () -> {
            amiss.set(whatIsAmiss.get());
            return Objects.requireNonNull(amiss.get()).isEmpty()
                    || !cluster.casualties().isEmpty();
        });
        Optional<String> last = Objects.requireNonNull(amiss.get());
        last.ifPresent(what -> verdict.violated(
                Check.NO_CONVERGENCE,
                inTime ? what : "After %d s: %s".formatted(CONVERGENCE_TIMEOUT.toSeconds(), what)));
        return last.isEmpty();
    }

    private Optional<String> whatIsUnreplicated(Admin admin) {
        try {
            return workloads.stream()
                    .flatMap(workload -> workload.topics().stream())
                    .flatMap(topic -> admin.describeTopic(topic.name()).partitions().stream()
                            .filter(partition -> !isReplicated(partition))
                            .map(partition -> "The replicas of %s-%d have not caught up."
                                    .formatted(topic.name(), partition.partition())))
                    .findFirst();
        } catch (TidelineException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private static boolean isReplicated(PartitionDescription partition) {
        return partition
                .offsets()
                .filter(offsets -> Collections.frequency(offsets.endOffsets().values(), offsets.highWatermark())
                        == partition.replicas().size())
                .isPresent();
    }

    private ClientReview check(List<TopicPartition> partitions, History history) throws IOException {
        Map<Integer, Path> logDirectories = new HashMap<>();
        History.BROKERS.forEach(id -> logDirectories.put(id, cluster.home(id).data()));
        var logs = new FinalLogs(logDirectories, history.timeline());
        for (Workload workload : workloads) {
            try {
                workload.check(logs);
            } catch (CorruptLogException | NoSuchFileException e) {
                history.verdict()
                        .violated(Check.DIVERGED, "A log cannot be read to its end: " + CommandFailure.explain(e));
            }
        }
        partitions.forEach(partition -> logs.compareReplicas(partition, history.verdict()));
        history.verdict().made(Check.NO_CONVERGENCE, Check.DIED);
        return new ClientReviewer(history, logs)
                .review(
                        History.BROKERS.stream()
                                .map(id -> cluster.home(id).log())
                                .toList(),
                        workloads.stream()
                                .flatMap(workload -> workload.groups().stream())
                                .collect(Collectors.toSet()),
                        directory.history());
    }

    private void begin(History history, String step) {
        status = () -> "Working";
        narrate(history, step);
    }

    private void narrate(History history, String what) {
        console.say("%7s  %s".formatted(History.clock(history.nowMs()), what));
    }
}
