package io.tideline.server.status;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.internal.MirrorReport;
import io.tideline.internal.PartitionReport;
import io.tideline.internal.Report;
import io.tideline.log.manager.DirectoryUsage;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.replication.leader.Leader;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.platform.Platform;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.routing.FanIn;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.routing.TrafficMeters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The source of this broker's status report. Loops only copy numbers, and workers do the rest. Thread-safe. */
public final class BrokerStatusReporter {
    /** How long a caller waits for a report. */
    public static final long DEADLINE_MS = 1_000;

    private static final Duration FRESH_FOR = Duration.ofMillis(250);

    private record Led(TopicImage topic, int partition) {}

    private record Reading(Led led, int epoch, long start, long highWatermark, long stable, Map<Integer, Long> ends) {}

    private final PartitionRouter partitions;
    private final CoordinatorRouter<GroupCoordinatorShard> groups;
    private final TrafficMeters traffic;
    private final IncidentLog incidents;
    private final MirrorHealth mirrors;
    private final Supplier<String> zooKeeperTrouble;
    private final Executor workers;
    private final long startedNanos = System.nanoTime();
    private final SingleFlightCache<Report> report;
    private final SingleFlightCache<List<DirectoryUsage>> disks;

    /** A report must not wait for a disk, so it counts incidents in what the disks last answered. */
    private volatile List<DirectoryUsage> lastDisks = List.of();

    public BrokerStatusReporter(
            PartitionRouter partitions,
            GroupOperations groups,
            TrafficMeters traffic,
            IncidentLog incidents,
            MirrorHealth mirrors,
            Platform platform,
            Supplier<String> zooKeeperTrouble) {
        this.partitions = partitions;
        this.groups = groups.router();
        this.traffic = traffic;
        this.incidents = incidents;
        this.mirrors = mirrors;
        this.zooKeeperTrouble = zooKeeperTrouble;
        this.workers = platform.workers();
        this.report = new SingleFlightCache<>(
                FRESH_FOR,
                // Groups are read first, so that no committed offset is ahead of its partition's high watermark.
                () -> CompletableFuture.supplyAsync(() -> GroupSample.take(partitions, this.groups), workers)
                        .thenComposeAsync(
                                sample -> readAll().thenApplyAsync(readings -> write(readings, sample), workers),
                                workers));
        this.disks = new SingleFlightCache<>(
                FRESH_FOR, () -> CompletableFuture.supplyAsync(platform.logs()::usage, workers));
    }

    /** The future fails if the broker has not joined yet, or at the deadline. */
    public CompletableFuture<Report> report() {
        return report.get().orTimeout(DEADLINE_MS, TimeUnit.MILLISECONDS);
    }

    /** Empty if a disk has not answered by the deadline. */
    public CompletableFuture<List<DirectoryUsage>> disks() {
        return disks.get().completeOnTimeout(List.of(), DEADLINE_MS, TimeUnit.MILLISECONDS);
    }

    /** Why the broker cannot reach ZooKeeper, or an empty string if it can. */
    public String zooKeeperTrouble() {
        return zooKeeperTrouble.get();
    }

    private CompletableFuture<List<Optional<Reading>>> readAll() {
        List<Led> led = new ArrayList<>();
        for (TopicImage topic : partitions.view().topics().values()) {
            for (int partition = 0; partition < topic.partitions().size(); partition++) {
                if (topic.partitions().get(partition).isLedBy(partitions.brokerId())) {
                    led.add(new Led(topic, partition));
                }
            }
        }
        CompletableFuture<List<Optional<Reading>>> readings = new CompletableFuture<>();
        FanIn.all(led, this::read, readings::complete);
        return readings;
    }

    /** A partition whose leader has just changed is left to the new leader's report. */
    private void read(Led led, Consumer<Optional<Reading>> done) {
        partitions.ask(
                led.topic().partitionName(led.partition()),
                leader -> Optional.of(readOnLoop(led, leader)),
                Reply.of(done, gone -> done.accept(Optional.empty())));
    }

    private Reading readOnLoop(Led led, Leader leader) {
        return new Reading(
                led,
                leader.leaderEpoch(),
                leader.reads().startOffset(),
                leader.reads().highWatermark(),
                leader.reads().lastStableOffset(),
                leader.endOffsets());
    }

    private Report write(List<Optional<Reading>> readings, GroupSample sample) {
        disks.get().thenAccept(found -> lastDisks = found);
        return Report.newBuilder()
                .setIncidents(incidents.count(lastDisks, partitions.view()).size())
                .addAllPartitions(readings.stream()
                        .flatMap(Optional::stream)
                        .map(reading -> describe(reading, sample))
                        .toList())
                .addAllMirrors(partitions.view().mirrors().keySet().stream()
                        .map(name -> MirrorReport.newBuilder()
                                .setName(name)
                                .addAllProblems(mirrors.problemsOf(name))
                                .build())
                        .toList())
                .setOmittedGroups(sample.omittedGroups())
                .setOmittedOffsets(sample.omittedOffsets())
                .setZookeeperTrouble(zooKeeperTrouble())
                .setUptimeMs(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startedNanos))
                .setProducedBytes((long) traffic.producedBytes().count())
                .setProducedRecords((long) traffic.producedRecords().count())
                .setFetchedBytes((long) traffic.fetchedBytes().count())
                .build();
    }

    private PartitionReport describe(Reading reading, GroupSample sample) {
        PartitionName name = reading.led().topic().partitionName(reading.led().partition());
        var report = PartitionReport.newBuilder()
                .setTopicId(reading.led().topic().id().toString())
                .setPartition(reading.led().partition())
                .setLeaderEpoch(reading.epoch())
                .setStartOffset(reading.start())
                .setHighWatermark(reading.highWatermark())
                .setLastStableOffset(reading.stable())
                .putAllEndOffsets(reading.ends())
                .addAllGroups(sample.groupsIn(name));
        mirrors.statusOf(name).ifPresent(report::setMirror);
        return report.build();
    }
}
