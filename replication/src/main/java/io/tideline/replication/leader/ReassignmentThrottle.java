package io.tideline.replication.leader;

import io.tideline.loop.Loop;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Shares one broker's rate among the moves that it feeds. They take turns, and each turn is followed by the pause that
 * its bytes have earned. Any thread may call it.
 */
public final class ReassignmentThrottle {
    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final long MICROS_PER_MS = 1_000;

    private final Loop loop;
    /** At most one for each feed. */
    private final Queue<Runnable> waiting = new ArrayDeque<>();

    private boolean taken;
    private long owedMicros;

    public ReassignmentThrottle(Loop loop) {
        this.loop = loop;
    }

    /** Whoever gets the turn must {@link #release}, even if it has lost interest. */
    void acquire(Runnable onPermit) {
        loop.execute(() -> {
            waiting.add(onPermit);
            grant();
        });
    }

    void release(int bytes, long bytesPerSecond) {
        loop.execute(() -> {
            owedMicros += bytes * MICROS_PER_SECOND / bytesPerSecond;
            loop.schedule(owedMicros / MICROS_PER_MS, () -> {
                taken = false;
                grant();
            });
            owedMicros %= MICROS_PER_MS;
        });
    }

    private void grant() {
        if (!taken && !waiting.isEmpty()) {
            taken = true;
            waiting.remove().run();
        }
    }
}
