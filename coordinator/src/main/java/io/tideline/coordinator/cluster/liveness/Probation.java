package io.tideline.coordinator.cluster.liveness;

import io.tideline.replication.loop.Loop;
import org.jspecify.annotations.Nullable;

/** The backoff before a fenced broker registers again. It doubles each time, until the broker is stable for a while. */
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

    /** Whether the backoff for this fenced broker epoch is over. The first call for an epoch starts it. */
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
