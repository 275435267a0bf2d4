package io.tideline.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Awaitility, with patience enough for a busy machine. The limit only keeps a broken test from hanging. */
public final class Eventually {
    public static final Duration PATIENCE = Duration.ofSeconds(90);

    private Eventually() {}

    public static void check(ThrowingRunnable assertion) {
        patiently().untilAsserted(assertion);
    }

    public static <T> T get(Callable<T> value, Predicate<? super T> wanted) {
        return patiently().until(value, wanted);
    }

    private static ConditionFactory patiently() {
        return await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .pollInSameThread();
    }
}
