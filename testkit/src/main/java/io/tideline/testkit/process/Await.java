package io.tideline.testkit.process;

import io.tideline.testkit.console.CommandFailure;
import java.time.Duration;

/** Waits that poll for another process to get something done. */
public final class Await {
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final Duration INTERVAL = Duration.ofMillis(40);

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
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!condition.holds()) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            Thread.sleep(INTERVAL.toMillis());
        }
        return true;
    }
}
