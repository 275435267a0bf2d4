package io.tideline.server;

import com.google.common.collect.Iterables;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutorGroup;
import io.tideline.loop.Loop;
import io.tideline.replication.ReplicaThreads;
import io.tideline.replication.disk.BackgroundFlusher;
import io.tideline.server.netty.EventLoops;
import io.tideline.server.netty.NettyLoop;
import io.tideline.thread.LoopThreads;
import io.tideline.wire.Transport;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The threads that a broker starts, apart from those of ZooKeeper's client and the HTTP listener. */
final class BrokerThreads {
    /** Flushing a rolled segment can take seconds, so that work has threads of its own and delays no read. */
    private static final int LOG_BACKGROUND_THREADS = 2;
    /** These threads are few, because each may hold a zstd window of 128 MiB. */
    private static final int LARGE_INFLATER_THREADS = 2;

    private static final int MAINTENANCE_THREADS = 4;

    /** A pool refuses work only after {@link #shutDown}, when a loop's last timers may still hand it some. */
    private static final RejectedExecutionHandler AFTER_SHUTDOWN = new ThreadPoolExecutor.DiscardPolicy();

    private final EventLoops loops;
    private final NettyLoop coordination = singleThread("controller-event");
    private final NettyLoop logManagerLoop = singleThread("log-manager");
    private final NettyLoop heartbeats =
            new NettyLoop(Transport.newLoops("heartbeat", 1).next());
    private final ExecutorService fileOpens;
    private final ExecutorService fsyncs;
    private final ExecutorService coldReads;
    private final ExecutorService timeLookups;
    private final ExecutorService maintenance = pool("maintenance", MAINTENANCE_THREADS);
    private final ExecutorService inflaters;
    private final ExecutorService largeInflaters = pool("large-batch-validator", LARGE_INFLATER_THREADS);
    private final ExecutorService logBackground = pool("log-maintenance", LOG_BACKGROUND_THREADS);

    /** Grows to {@link BackgroundFlusher#THREADS} and one probe for each log directory, so that none waits for another's disk. */
    private final ExecutorService flushers = growingPool("log-flush");
    /** Grows to one thread for each cleaner and one for the scrub, and to a few more that flush logs at a stop. */
    private final ExecutorService workers = growingPool("worker");

    BrokerThreads(int loopCount, int ioCount) {
        this.loops = new EventLoops(loopCount);
        this.fileOpens = pool("file-open", ioCount);
        this.fsyncs = pool("fsync", ioCount);
        this.coldReads = pool("cold-read", ioCount);
        this.timeLookups = pool("time-lookup", ioCount);
        this.inflaters = pool("batch-validator", loopCount);
    }

    EventLoops loops() {
        return loops;
    }

    Loop coordination() {
        return coordination;
    }

    Executor logBackground() {
        return logBackground;
    }

    Executor flushers() {
        return flushers;
    }

    Loop heartbeats() {
        return heartbeats;
    }

    Executor inflaters() {
        return inflaters;
    }

    Executor largeInflaters() {
        return largeInflaters;
    }

    Executor workers() {
        return workers;
    }

    ReplicaThreads forReplicas() {
        return new ReplicaThreads(
                loops.all(),
                logManagerLoop,
                fileOpens,
                fsyncs,
                coldReads,
                timeLookups,
                maintenance,
                PooledByteBufAllocator.DEFAULT);
    }

    List<Loop> allLoops() {
        return Stream.concat(loops.all().stream(), Stream.of(coordination, logManagerLoop, heartbeats))
                .toList();
    }

    /** Nothing is interrupted, because an interrupt closes any file that its thread is using. */
    void shutDown() {
        loopGroups().forEach(group -> group.shutdownGracefully(100, 2_000, TimeUnit.MILLISECONDS));
        pools().forEach(ExecutorService::shutdown);
    }

    /** Returns whether every thread ended in time after {@link #shutDown}. */
    boolean awaitTermination(Duration timeout) throws InterruptedException {
        LoopThreads.checkMayBlock("wait for threads to end");
        long deadline = System.nanoTime() + timeout.toNanos();
        for (ExecutorService threads : Iterables.concat(loopGroups(), pools())) {
            if (!threads.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                return false;
            }
        }
        return true;
    }

    private List<EventExecutorGroup> loopGroups() {
        return List.of(coordination.executor(), logManagerLoop.executor(), heartbeats.executor(), loops.group());
    }

    private List<ExecutorService> pools() {
        return List.of(
                fileOpens,
                fsyncs,
                coldReads,
                timeLookups,
                maintenance,
                logBackground,
                flushers,
                workers,
                inflaters,
                largeInflaters);
    }

    private static NettyLoop singleThread(String name) {
        return new NettyLoop(new DefaultEventExecutor(new DefaultThreadFactory(name, true)));
    }

    private static ExecutorService pool(String name, int threads) {
        return new ThreadPoolExecutor(
                threads,
                threads,
                0,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                new DefaultThreadFactory(name, true),
                AFTER_SHUTDOWN);
    }

    private static ExecutorService growingPool(String name) {
        return new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                1,
                TimeUnit.MINUTES,
                new SynchronousQueue<>(),
                new DefaultThreadFactory(name, true),
                AFTER_SHUTDOWN);
    }
}
