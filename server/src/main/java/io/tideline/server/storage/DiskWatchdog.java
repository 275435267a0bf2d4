package io.tideline.server.storage;

import io.tideline.loop.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * The detector of a disk that has stopped answering. Such a broker looks alive to everyone else, and would keep
 * partitions that it cannot serve. The sign is a task that does not finish, or a pool or loop that has work waiting and
 * begins none. The time that a task spends in a queue that moves says nothing about the disk, so it does not count.
 *
 * <p>Slow work alone is a stall only after the long limit, since the disk may be merely busy. It is one after the short
 * limit if a directory leaves a {@link DiskProbes probe} unanswered too. An event loop that is stuck while a probe
 * cannot even write to the page cache is a stall almost at once, because that loop's clients are already waiting.
 */
public final class DiskWatchdog {
    private static final int TICKS_PER_LIMIT = 25;
    /** Work that has lasted this many ticks sets off probes, so a healthy disk gets none. */
    private static final int TICKS_TO_PROBE = 5;
    /** A stuck event loop sets off probes after this many ticks, and they have as many again to write. */
    private static final int LOOP_TICKS = 2;
    /** A disk that blocks appends again and again is overloaded, and moving its partitions each time would not help. */
    private static final long MS_BETWEEN_BLOCKED_APPENDS = 600_000;

    private final Loop clock;
    private final long workLimitMs;
    private final long probeLimitMs;
    private final DiskProbes probes;
    private final long tickMs;
    private final List<Watched> watched = new CopyOnWriteArrayList<>();
    private final List<Watched> eventLoops = new ArrayList<>();
    private final List<Executor> pinged = new ArrayList<>();

    // Time in ticks, so that a pause of the whole process is not taken for a stall. Only the clock's loop writes it.
    private volatile long tick;
    private boolean stalled;
    private boolean appendsBlocked;
    private long ignoreBlockedAppendsUntilMs;

    /** @param clock a loop that never touches the disk */
    public DiskWatchdog(Loop clock, long workLimitMs, long probeLimitMs, DiskProbes probes) {
        this.clock = clock;
        this.workLimitMs = workLimitMs;
        this.probeLimitMs = probeLimitMs;
        this.probes = probes;
        this.tickMs = Math.min(workLimitMs, probeLimitMs) / TICKS_PER_LIMIT;
    }

    /** Wraps an executor so that each of its tasks is timed. */
    public Executor watching(Executor executor) {
        return watch(executor);
    }

    private Watched watch(Executor executor) {
        var added = new Watched(executor);
        watched.add(added);
        return added;
    }

    /**
     * @param loops the event loops, which append
     * @param logManagerLoop a loop whose file work no client's write waits for
     * @param onChange is given true when a stall begins, and false when it is over
     */
    public void start(List<Loop> loops, Loop logManagerLoop, Consumer<Boolean> onChange) {
        loops.forEach(loop -> eventLoops.add(watch(loop)));
        pinged.addAll(eventLoops);
        pinged.add(watch(logManagerLoop));
        scheduleTick(onChange);
    }

    private void scheduleTick(Consumer<Boolean> onChange) {
        clock.schedule(tickMs, () -> {
            boolean wasStalled = stalled;
            stalled = tickFindsStall();
            if (stalled != wasStalled) {
                onChange.accept(stalled);
            }
            if (!stalled) {
                pinged.forEach(loop -> loop.execute(() -> {}));
            }
            scheduleTick(onChange);
        });
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // It has one writer.
    private boolean tickFindsStall() {
        tick++;
        long nowMs = tick * tickMs;
        long stuckTicks = longestStuck(watched);
        boolean loopIsStuck = longestStuck(eventLoops) >= LOOP_TICKS;
        boolean slow = loopIsStuck || stuckTicks >= TICKS_TO_PROBE;
        if (slow) {
            probes.send(nowMs);
        }
        appendsBlocked = (appendsBlocked || (loopIsStuck && nowMs >= ignoreBlockedAppendsUntilMs))
                && probes.unwrittenMs(nowMs) >= LOOP_TICKS * tickMs;
        if (appendsBlocked) {
            ignoreBlockedAppendsUntilMs = nowMs + MS_BETWEEN_BLOCKED_APPENDS;
        }
        // Handing over leadership may leave no work to be stuck, so a stall that a probe showed ends only with the
        // probe.
        boolean unanswered = (slow || stalled) && probes.unansweredMs(nowMs) >= probeLimitMs;
        return appendsBlocked || unanswered || stuckTicks * tickMs > workLimitMs;
    }

    private static long longestStuck(List<Watched> executors) {
        return executors.stream().mapToLong(Watched::stuckTicks).max().orElse(0);
    }

    private final class Watched implements Executor {
        private final Executor executor;

        // Guarded by this.
        private final NavigableMap<Long, Integer> runningByTick = new TreeMap<>();
        private int queued;
        /** The tick at which a task last left the queue, or the queue ceased to be empty. */
        private long movedAtTick;

        Watched(Executor executor) {
            this.executor = executor;
        }

        @Override
        public void execute(Runnable task) {
            enqueue();
            executor.execute(() -> {
                long began = begin();
                try {
                    task.run();
                } finally {
                    end(began);
                }
            });
        }

        synchronized long stuckTicks() {
            return Math.max(
                    runningByTick.isEmpty() ? 0 : tick - runningByTick.firstKey(), queued > 0 ? tick - movedAtTick : 0);
        }

        private synchronized void enqueue() {
            if (queued++ == 0) {
                movedAtTick = tick;
            }
        }

        private synchronized long begin() {
            queued--;
            movedAtTick = tick;
            runningByTick.merge(movedAtTick, 1, Integer::sum);
            return movedAtTick;
        }

        private synchronized void end(long began) {
            runningByTick.computeIfPresent(began, (key, count) -> count == 1 ? null : count - 1);
        }
    }
}
