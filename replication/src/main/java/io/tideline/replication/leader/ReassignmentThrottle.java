package io.tideline.replication.leader;

import io.tideline.loop.Loop;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * The rate limit that all the reassignments led by one broker share. One read at a time has the permit, and is followed
 * by a pause in proportion to its bytes. Any thread may call it.
 */
public final class ReassignmentThrottle {
    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final long MICROS_PER_MS = 1_000;

    private final Loop loop;
    /** This holds at most one entry for each follower of each partition. */
    private final Queue<Runnable> waiting = new ArrayDeque<>();

    private boolean taken;
    private long owedMicros;

    public ReassignmentThrottle(Loop loop) {
        this.loop = loop;
    }

    /** Whoever gets the permit must {@link #release} it, even if it no longer wants to read. */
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
