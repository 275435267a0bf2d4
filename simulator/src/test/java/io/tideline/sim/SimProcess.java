package io.tideline.sim;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.tideline.coordinator.cluster.liveness.ClusterClock;
import io.tideline.log.LogContext;
import io.tideline.log.config.LogSettings;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.manager.LogManager;
import io.tideline.log.producer.ProducerMemory;
import io.tideline.loop.Loop;
import io.tideline.replication.ReplicaThreads;
import io.tideline.server.BrokerSettings;
import io.tideline.server.broker.Broker;
import io.tideline.server.memory.MemoryPlan;
import io.tideline.server.platform.Platform;
import io.tideline.settings.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** One run of a broker, from start to death: the production {@link Broker} on simulated threads. */
final class SimProcess {
    /** The plan is fixed, so that a seed runs the same on every machine. */
    private static final MemoryPlan MEMORY = new MemoryPlan(4L << 30, 1L << 30, 1L << 30);

    private static final int LOOPS = 2;
    private static final int DISK_THREADS = 3;
    private static final int MAX_DISK_MICROS = 3_000;

    private final SimCluster cluster;
    private final List<Scheduler.Lane> threads = new ArrayList<>();
    private final List<Loop> loops = new ArrayList<>();
    private final List<Scheduler.Lane> diskThreads = new ArrayList<>();
    private final Scheduler.Lane opener;
    private final SimZooKeeper.Client zooKeeper;
    private final LogManager logs;
    private final Broker broker;
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private boolean joined;
    private boolean diskIsOverloaded;
    private int allocationsToFail;

    SimProcess(SimCluster cluster, int id, SimDisk disk, Settings settings) throws IOException {
        this.cluster = cluster;
        for (int i = 0; i < LOOPS; i++) {
            loops.add(newThread().asEventLoop());
        }
        for (int i = 0; i < DISK_THREADS; i++) {
            diskThreads.add(newThread());
        }
        Executor blocking =
                task -> cluster.pick(diskThreads).executeAfter(cluster.random().nextInt(MAX_DISK_MICROS), task);
        this.opener = newThread();
        Executor opens = task -> opener.executeAfter(cluster.random().nextInt(MAX_DISK_MICROS), task);
        Executor pastTheBacklog = newThread();
        Executor flushers = task -> (diskIsOverloaded ? pastTheBacklog : blocking).execute(task);
        var clock = new ClusterClock(cluster.broker(id).clock(), () -> cluster.nowMs() * 1_000_000);
        this.logs = LogManager.open(
                disk.process(),
                Stream.of(settings.asText().get("log.dirs").split(",", -1))
                        .map(Path::of)
                        .toList(),
                id,
                new LogContext(
                        clock,
                        blocking,
                        new LogContext(clock, blocking).pageCache(),
                        new ProducerMemory(
                                cluster.broker(id).producerBytes(),
                                settings.get(LogSettings.PRODUCER_RETRY_WINDOW),
                                clock::uptimeMs)));
        this.zooKeeper = cluster.zooKeeper().newClient();
        Platform platform = new Platform(
                new ReplicaThreads(loops, newThread(), opens, blocking, blocking, blocking, blocking, new Memory()),
                newThread(),
                newThread(),
                newThread(),
                flushers,
                newThread(),
                blocking,
                logs,
                zooKeeper,
                cluster.network().of(id),
                cluster.source(),
                cluster.random(),
                clock,
                () -> MILLISECONDS.toNanos(cluster.nowMs()));
        this.broker = new Broker(BrokerSettings.toConfig(settings, MEMORY), platform, meters);
    }

    Broker broker() {
        return broker;
    }

    MeterRegistry meters() {
        return meters;
    }

    LogManager logs() {
        return logs;
    }

    SimZooKeeper.Client zooKeeper() {
        return zooKeeper;
    }

    boolean hasJoined() {
        joined = joined || broker.isReady();
        return joined;
    }

    Loop anyLoop() {
        return cluster.pick(loops);
    }

    Loop firstLoop() {
        return loops.get(0);
    }

    void pause() {
        threads.forEach(Scheduler.Lane::hold);
    }

    void resume() {
        threads.forEach(Scheduler.Lane::release);
    }

    /** Stalls the event loops, as a disk does that blocks even a write to the page cache. */
    void stallLoops() {
        loops.forEach(loop -> ((Scheduler.Lane) loop).hold());
    }

    void resumeLoops() {
        loops.forEach(loop -> ((Scheduler.Lane) loop).release());
    }

    void stallLoop(int index) {
        ((Scheduler.Lane) loops.get(index)).hold();
    }

    void resumeLoop(int index) {
        ((Scheduler.Lane) loops.get(index)).release();
    }

    void stallDisk() {
        diskThreads.forEach(Scheduler.Lane::hold);
    }

    /** Work that someone waits for takes until {@link #resumeDisk}, but probes and background fsyncs get through. */
    void overloadDisk() {
        diskIsOverloaded = true;
        stallDisk();
    }

    void resumeDisk() {
        diskIsOverloaded = false;
        diskThreads.forEach(Scheduler.Lane::release);
    }

    /** Creating or opening a segment's files takes until {@link #resumeOpens}. */
    void stallOpens() {
        opener.hold();
    }

    void resumeOpens() {
        opener.release();
    }

    void failNextAllocation() {
        allocationsToFail++;
    }

    void die() {
        threads.forEach(Scheduler.Lane::kill);
    }

    private Scheduler.Lane newThread() {
        Scheduler.Lane thread = cluster.scheduler().newLane();
        threads.add(thread);
        return thread;
    }

    /** An allocator on the heap, because a simulated crash drops buffers without releasing them. */
    private final class Memory extends AbstractByteBufAllocator {
        @Override
        protected ByteBuf newHeapBuffer(int size, int maxSize) {
            if (allocationsToFail > 0) {
                allocationsToFail--;
                throw new OutOfMemoryError("simulated");
            }
            return new UnpooledHeapByteBuf(this, size, maxSize);
        }

        @Override
        protected ByteBuf newDirectBuffer(int size, int maxSize) {
            return newHeapBuffer(size, maxSize);
        }

        @Override
        public boolean isDirectBufferPooled() {
            return false;
        }
    }
}
