package io.tideline.chaos;

import com.google.common.io.Closer;
import io.tideline.chaos.cluster.ClusterPoller;
import io.tideline.chaos.fault.FaultSchedule;
import io.tideline.chaos.fault.Nemesis;
import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Verdict;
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
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.Await;
import io.tideline.testkit.process.RunningNode;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** One chaos run, on a cluster that has started: load, faults, healing, and the checks. */
public final class ChaosRun {
    /** A broker that was fenced again and again stays away for up to 64 s. */
    private static final Duration CONVERGENCE_TIMEOUT = Duration.ofSeconds(150);

    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(60);
    /** The shorter wait for a cluster that has already failed to converge. */
    private static final Duration BRIEFLY = Duration.ofSeconds(5);

    private final LocalCluster cluster;
    private final List<Workload> workloads;
    private final Console console;

    public ChaosRun(LocalCluster cluster, List<Workload> workloads, Console console) {
        this.cluster = cluster;
        this.workloads = workloads;
        this.console = console;
    }

    public History run(FaultSchedule schedule, Duration duration, Path historyDirectory)
            throws IOException, InterruptedException {
        Map<String, String> clientSettings = cluster.clientSettings(Map.of());
        try (var closer = Closer.create();
                Admin admin = Admin.create(clientSettings)) {
            List<TopicPartition> partitions = createTopics(admin);
            var history = History.beginningNow(duration);
            try (var poller = new ClusterPoller(cluster, history);
                    var progress = new Progress(console)) {
                poller.start();
                for (Workload workload : workloads) {
                    closer.register(workload::close);
                    workload.start(new Workload.Site(clientSettings, historyDirectory, history));
                }
                long endMs = history.nowMs() + duration.toMillis();
                progress.show(() -> String.format(
                        Locale.ROOT,
                        "%7s  of %s, %,d records acked",
                        History.clock(history.nowMs()),
                        History.clock(endMs),
                        history.traffic().acked()));
                injectFaults(
                        new Nemesis(
                                new Nemesis.Arena(cluster, poller, history, what -> narrate(history, what)), schedule),
                        endMs,
                        history);
                narrate(history, "The faults are over. Waiting for the cluster to converge");
                settle(poller, admin, history);
            }
            cluster.killAll();
            narrate(history, "Checking the history against the logs");
            check(partitions, history);
            return history;
        }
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

    private void injectFaults(Nemesis nemesis, long endMs, History history) throws IOException, InterruptedException {
        try {
            nemesis.runUntil(endMs);
        } catch (CommandFailure e) {
            if (cluster.casualties().isEmpty()) {
                history.verdict().violated(Check.NO_CONVERGENCE, String.valueOf(e.getMessage()));
            }
        }
    }

    private void settle(ClusterPoller poller, Admin admin, History history) throws IOException, InterruptedException {
        Verdict verdict = history.verdict();
        cluster.links().network().heal();
        boolean whole = converges(poller::whatIsAmiss, verdict);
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

    private void check(List<TopicPartition> partitions, History history) throws IOException {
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
    }

    private void narrate(History history, String what) {
        console.say("%7s  %s".formatted(History.clock(history.nowMs()), what));
    }
}
