package io.tideline.sim;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.log.Log;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.server.BrokerSettings;
import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestContext;
import io.tideline.server.broker.Broker;
import io.tideline.server.memory.WaitingBatches;
import io.tideline.server.produce.ProducePipeline;
import io.tideline.server.topic.ControllerRelay;
import io.tideline.settings.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A machine with a disk, and all that can be done to the broker on it. */
final class SimBroker {
    static final RequestContext CLIENT =
            new RequestContext("User:ANONYMOUS", "client", "", RequestContext.Listener.KAFKA, Optional.empty());

    private static final long HANDOVER_TIMEOUT_MS = 10_000;

    private final SimCluster cluster;
    private final int id;
    private final Settings settings;
    private final SimClock clock;
    private SimDisk disk = new SimDisk();
    private final List<Path> damaged = new ArrayList<>();
    private SimProcess process;
    private boolean paused;
    private boolean cutFromZooKeeper;
    private long producerBytes = 64 << 20;

    SimBroker(SimCluster cluster, int id, Map<String, String> overrides) {
        this.cluster = cluster;
        this.id = id;
        this.clock = new SimClock(cluster.scheduler());
        Map<String, String> given = new HashMap<>(Map.of(
                "broker.id",
                Integer.toString(id),
                "listeners",
                "GRPC://broker" + id + ":9192",
                "log.dirs",
                "/data",
                "auto.leader.rebalance.enable",
                "false",
                "zookeeper.connection.timeout.ms",
                "3600000",
                "log.index.size.max.bytes",
                "1024"));
        given.putAll(overrides);
        this.settings = BrokerSettings.SET.parse(given);
    }

    int id() {
        return id;
    }

    SimDisk disk() {
        return disk;
    }

    SimClock clock() {
        return clock;
    }

    SimProcess process() {
        return process;
    }

    /** The production broker that runs in the current process. */
    Broker core() {
        return process.broker();
    }

    MetadataImage view() {
        return process.broker().partitions().view();
    }

    /** How a client of this broker reaches the controller. */
    ControllerRelay relay() {
        return process.broker().controllerFor(CallerRights.UNCHECKED, CLIENT);
    }

    /** Appends through the produce pipeline, as a listener on the first event loop would. */
    void produce(ProducePipeline.Write write, Reply<AppendInfo> reply) {
        Broker broker = process.broker();
        Loop loop = process.firstLoop();
        loop.execute(() -> broker.newProducePipeline(loop, CallerRights.UNCHECKED, WaitingBatches.UNCOUNTED)
                .append(write, reply));
    }

    boolean isRunning() {
        return process != null;
    }

    boolean isReady() {
        return process != null && process.broker().isReady();
    }

    boolean isPaused() {
        return paused;
    }

    /** Sets the memory for producers, from the next start on. */
    void limitProducers(long bytes) {
        producerBytes = bytes;
    }

    long producerBytes() {
        return producerBytes;
    }

    void start() {
        try {
            process = new SimProcess(cluster, id, disk, settings);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (cutFromZooKeeper) {
            process.zooKeeper().disconnect();
        }
        process.broker().start();
    }

    void startAndJoin() {
        start();
        cluster.runUntil(this::isReady);
    }

    /** SIGTERM, in the steps that the real process takes. Time passes until it is over. */
    void stop() {
        CompletableFuture<Void> handedOver = process.broker().handOver();
        cluster.runFor(HANDOVER_TIMEOUT_MS, handedOver::isDone);
        CompletableFuture<Void> stopped = process.broker().stopServing();
        cluster.runUntil(stopped::isDone);
        process.broker().leave();
        try {
            process.broker().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        kill();
    }

    void kill() {
        process.die();
        process.zooKeeper().abandon();
        process = null;
        paused = false;
        disk.kill();
        cluster.network().reset(id);
    }

    void losePower() {
        if (isRunning()) {
            kill();
        }
        disk.losePower(cluster.random());
    }

    void replaceDisk() {
        mount(new SimDisk());
    }

    /** Mounts another disk, and returns the former one unchanged. */
    SimDisk mount(SimDisk other) {
        if (isRunning()) {
            kill();
        }
        SimDisk former = disk;
        disk = other;
        return former;
    }

    /** Flips a bit in one of its closed, flushed segments, if it has any, and says where. */
    Optional<String> damageFlushedData() {
        try {
            List<Path> segments = new ArrayList<>();
            for (Log log : cluster.partitions().stream()
                    .flatMap(partition -> partition.logOn(this).stream())
                    .toList()) {
                Path folder = Path.of("/data", log.name().toString());
                List<String> names = disk.list(folder).stream()
                        .filter(name -> name.endsWith(".log"))
                        .toList();
                for (int next = 1; next < names.size(); next++) {
                    long end = baseOffsetIn(names.get(next));
                    if (end > log.startOffset() && end <= log.flushedOffset()) {
                        segments.add(folder.resolve(names.get(next - 1)));
                    }
                }
            }
            return segments.isEmpty() ? Optional.empty() : flipBitIn(cluster.pick(segments));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Whether a flipped bit is still in one of its logs. */
    boolean hasDamage() {
        return damaged.stream().anyMatch(disk::isFlipped);
    }

    boolean hasDamageIn(PartitionName name) {
        return !damaged.isEmpty()
                && damaged.stream()
                        .anyMatch(
                                file -> disk.isFlipped(file) && file.getParent().endsWith(name.toString()));
    }

    private static long baseOffsetIn(String fileName) {
        return Long.parseLong(fileName.replace(".log", ""));
    }

    private Optional<String> flipBitIn(Path segment) throws IOException {
        ByteBuffer bytes = disk.readAll(segment);
        if (!bytes.hasRemaining() || disk.isFlipped(segment)) {
            return Optional.empty();
        }
        BitFlip flip = BitFlip.random(bytes, baseOffsetIn(segment.getFileName().toString()), cluster.random());
        disk.flip(segment, flip.position(), flip.mask());
        damaged.add(segment);
        return Optional.of("byte " + flip.position() + " of " + segment + " ^= " + flip.mask());
    }

    void pause() {
        paused = true;
        process.pause();
        process.zooKeeper().disconnect();
    }

    void resume() {
        paused = false;
        process.resume();
        process.zooKeeper().reconnect();
    }

    void cutFromZooKeeper() {
        if (!cutFromZooKeeper && isRunning()) {
            process.zooKeeper().disconnect();
        }
        cutFromZooKeeper = true;
    }

    void reconnectToZooKeeper() {
        if (cutFromZooKeeper && isRunning()) {
            process.zooKeeper().reconnect();
        }
        cutFromZooKeeper = false;
    }

    /** Holds back what this broker sends to {@code other}. */
    void mute(SimBroker other) {
        cluster.network().cut(id, other.id);
    }

    void unmute(SimBroker other) {
        cluster.network().mend(id, other.id);
    }

    void cutFrom(SimBroker other) {
        mute(other);
        other.mute(this);
    }

    void isolate() {
        cutFromZooKeeper();
        cluster.brokers().forEach(this::cutFrom);
    }

    void reconnect() {
        reconnectToZooKeeper();
        for (SimBroker other : cluster.brokers()) {
            unmute(other);
            other.unmute(this);
        }
    }

    @Override
    public String toString() {
        return "broker " + id;
    }
}
