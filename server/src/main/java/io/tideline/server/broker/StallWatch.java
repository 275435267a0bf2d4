package io.tideline.server.broker;

import io.tideline.replication.loop.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Notices a disk that has stopped answering. Such a broker looks alive to everyone else, and would hold its partitions
 * hostage. The sign is a task that does not finish: blocking work, or a ping sent through a loop that writes.
 */
final class StallWatch {
    private static final int BEATS_TO_STALL = 10;

    private final Loop clock;
    private final long beatMs;
    private final List<Executor> pinged = new ArrayList<>();

    // Guarded by this. Time is counted in beats, so that a pause of the whole process is not taken for a stall.
    private final NavigableMap<Long, Integer> unfinishedByBeat = new TreeMap<>();
    private long beat;
    private boolean stalled;

    /** @param clock a loop that never touches the disk */
    StallWatch(Loop clock, long limitMs) {
        this.clock = clock;
        this.beatMs = limitMs / BEATS_TO_STALL;
    }

    /** An executor whose every task is timed, from being queued to being done. */
    Executor watching(Executor executor) {
        return task -> {
            long began = begin();
            executor.execute(() -> {
                try {
                    task.run();
                } finally {
                    end(began);
                }
            });
        };
    }

    /** @param onChange hears true when a stall begins, and false when it is over */
    void start(List<Loop> loops, Consumer<Boolean> onChange) {
        loops.forEach(loop -> pinged.add(watching(loop)));
        scheduleBeat(onChange);
    }

    private void scheduleBeat(Consumer<Boolean> onChange) {
        clock.schedule(beatMs, () -> {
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

    private synchronized boolean beatFindsStall() {
        beat++;
        return !unfinishedByBeat.isEmpty() && beat - unfinishedByBeat.firstKey() > BEATS_TO_STALL;
    }

    private synchronized long begin() {
        unfinishedByBeat.merge(beat, 1, Integer::sum);
        return beat;
    }

    private synchronized void end(long began) {
        unfinishedByBeat.computeIfPresent(began, (key, count) -> count == 1 ? null : count - 1);
    }
}
