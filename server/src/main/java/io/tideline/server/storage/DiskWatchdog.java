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
 * limit if a directory leaves a {@link DiskProbes probe} unanswered too.
 */
public final class DiskWatchdog {
    private static final int BEATS_PER_LIMIT = 10;
    /** Work that has lasted this many ticks sets off probes, so a healthy disk gets none. */
    private static final int HEARTBEATS_TO_PROBE = 2;

    private final Loop clock;
    private final long workLimitMs;
    private final long probeLimitMs;
    private final DiskProbes probes;
    private final long heartbeatMs;
    private final List<Watched> watched = new CopyOnWriteArrayList<>();
    private final List<Executor> pinged = new ArrayList<>();

    // Time in ticks, so that a pause of the whole process is not taken for a stall. Only the clock's loop writes it.
    private volatile long beat;
    private boolean stalled;

    /** @param clock a loop that never touches the disk */
    public DiskWatchdog(Loop clock, long workLimitMs, long probeLimitMs, DiskProbes probes) {
        this.clock = clock;
        this.workLimitMs = workLimitMs;
        this.probeLimitMs = probeLimitMs;
        this.probes = probes;
        this.heartbeatMs = Math.min(workLimitMs, probeLimitMs) / BEATS_PER_LIMIT;
    }

    /** Wraps an executor so that each of its tasks is timed. */
    public Executor watching(Executor executor) {
        var added = new Watched(executor);
        watched.add(added);
        return added;
    }

    /**
     * @param onChange is given true when a stall begins, and false when it is over
     */
    public void start(List<Loop> loops, Consumer<Boolean> onChange) {
        loops.forEach(loop -> pinged.add(watching(loop)));
        scheduleBeat(onChange);
    }

    private void scheduleBeat(Consumer<Boolean> onChange) {
        clock.schedule(heartbeatMs, () -> {
            boolean wasStalled = stalled;
            stalled = beatFindsStall();
            if (stalled != wasStalled) {
                onChange.accept(stalled);
            }
            if (!stalled) {
                pinged.forEach(loop -> loop.execute(() -> {}));
            }
            scheduleBeat(onChange);
        });
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // It has one writer.
    private boolean beatFindsStall() {
        beat++;
        long stuckBeats = watched.stream().mapToLong(Watched::stuckBeats).max().orElse(0);
        boolean slow = stuckBeats >= HEARTBEATS_TO_PROBE;
        if (slow) {
            probes.send(beat * heartbeatMs);
        }
        // Handing over leadership may leave no work to be stuck, so a stall that a probe showed ends only with the
        // probe.
        boolean unanswered = (slow || stalled) && probes.unansweredMs(beat * heartbeatMs) >= probeLimitMs;
        return unanswered || stuckBeats * heartbeatMs > workLimitMs;
    }

    private final class Watched implements Executor {
        private final Executor executor;

        // Guarded by this.
        private final NavigableMap<Long, Integer> runningByBeat = new TreeMap<>();
        private int queued;
        /** The tick at which a task last left the queue, or the queue ceased to be empty. */
        private long movedAtBeat;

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

        synchronized long stuckBeats() {
            return Math.max(
                    runningByBeat.isEmpty() ? 0 : beat - runningByBeat.firstKey(), queued > 0 ? beat - movedAtBeat : 0);
        }

        private synchronized void enqueue() {
            if (queued++ == 0) {
                movedAtBeat = beat;
            }
        }

        private synchronized long begin() {
            queued--;
            movedAtBeat = beat;
            runningByBeat.merge(movedAtBeat, 1, Integer::sum);
            return movedAtBeat;
        }

        private synchronized void end(long began) {
            runningByBeat.computeIfPresent(began, (key, count) -> count == 1 ? null : count - 1);
        }
    }
}
