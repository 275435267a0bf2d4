package io.tideline.benchmarks;

import io.tideline.testkit.console.CommandFailure;
import java.time.Duration;
import java.time.Instant;

/** Waits for another process to get something done. */
final class Waiting {
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final Duration INTERVAL = Duration.ofMillis(50);

    interface Condition {
        boolean holds() throws InterruptedException;
    }

    private Waiting() {}

    static void until(String what, Condition condition) throws InterruptedException {
        Instant deadline = Instant.now().plus(TIMEOUT);
        while (!condition.holds()) {
            if (Instant.now().isAfter(deadline)) {
                throw new CommandFailure("Waited %d seconds for %s.".formatted(TIMEOUT.toSeconds(), what));
            }
            Thread.sleep(INTERVAL.toMillis());
        }
    }
}
