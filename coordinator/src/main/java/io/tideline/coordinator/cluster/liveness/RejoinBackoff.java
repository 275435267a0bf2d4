package io.tideline.coordinator.cluster.liveness;

import io.tideline.loop.Loop;
import org.jspecify.annotations.Nullable;

/** The backoff before a fenced broker registers again. It doubles each time, until the broker is stable for a while. */
public final class RejoinBackoff {
    private static final long FIRST_MS = 1_000;
    private static final long LONGEST_MS = 64_000;
    private static final long RESET_AFTER_MS = 300_000;

    private final Loop loop;
    private final Runnable onElapsed;
    private long nextMs = FIRST_MS;
    private long fencedEpoch;
    private boolean elapsed;
    private Loop.@Nullable Timer timer;

    public RejoinBackoff(Loop loop, Runnable onElapsed) {
        this.loop = loop;
        this.onElapsed = onElapsed;
    }

    /** Whether the backoff for this fenced broker epoch is over. The first call for an epoch starts it. */
    public boolean hasElapsed(long epoch) {
        if (epoch != fencedEpoch) {
            fencedEpoch = epoch;
            elapsed = false;
            after(nextMs, () -> {
                elapsed = true;
                after(RESET_AFTER_MS, () -> nextMs = FIRST_MS);
                onElapsed.run();
            });
            nextMs = Math.min(2 * nextMs, LONGEST_MS);
        }
        return elapsed;
    }

    private void after(long delayMs, Runnable task) {
        if (timer != null) {
            timer.cancel();
        }
        timer = loop.schedule(delayMs, task);
    }
}
