package io.tideline.coordinator.cluster.liveness;

import io.tideline.replication.loop.Loop;
import org.jspecify.annotations.Nullable;

/** How long a fenced broker waits before it registers again: twice as long each time, until it has been steady a while. */
public final class Probation {
    private static final long FIRST_MS = 1_000;
    private static final long LONGEST_MS = 64_000;
    private static final long FORGIVEN_AFTER_MS = 300_000;

    private final Loop loop;
    private final Runnable onServed;
    private long nextMs = FIRST_MS;
    private long fencedEpoch;
    private boolean served;
    private Loop.@Nullable Timer timer;

    public Probation(Loop loop, Runnable onServed) {
        this.loop = loop;
        this.onServed = onServed;
    }

    /** Begins the wait, the first time that it is asked about an epoch. */
    public boolean isServed(long epoch) {
        if (epoch != fencedEpoch) {
            fencedEpoch = epoch;
            served = false;
            after(nextMs, () -> {
                served = true;
                after(FORGIVEN_AFTER_MS, () -> nextMs = FIRST_MS);
                onServed.run();
            });
            nextMs = Math.min(2 * nextMs, LONGEST_MS);
        }
        return served;
    }

    private void after(long delayMs, Runnable task) {
        if (timer != null) {
            timer.cancel();
        }
        timer = loop.schedule(delayMs, task);
    }
}
