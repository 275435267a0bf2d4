package io.tideline.testkit.process;

import io.tideline.testkit.console.CommandFailure;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Waits that poll for a node to get something done. */
public final class Await {
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final long LONGEST_PAUSE_MS = 40;

    public interface Condition {
        boolean holds() throws InterruptedException;
    }

    private Await() {}

    /** Fails after three minutes, with a message that names {@code what} did not happen. */
    public static void until(String what, Condition condition) throws InterruptedException {
        if (!within(TIMEOUT, condition)) {
            throw new CommandFailure("Waited %d seconds for %s.".formatted(TIMEOUT.toSeconds(), what));
        }
    }

    /** Returns whether the condition came true in time. */
    public static boolean within(Duration timeout, Condition condition) throws InterruptedException {
        long began = System.nanoTime();
        while (!condition.holds()) {
            if (System.nanoTime() - began > timeout.toNanos()) {
                return false;
            }
            pause(began);
        }
        return true;
    }

    /** Sleeps between two polls of a wait, for a small part of the time that it has lasted, so that a short one stays short. */
    public static void pause(long beganNanos) throws InterruptedException {
        long waitedMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - beganNanos);
        Thread.sleep(Math.min(LONGEST_PAUSE_MS, 1 + waitedMs / 50));
    }
}
