package io.tideline.server.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SingleFlightCacheTest {
    private final List<CompletableFuture<String>> attempts = new ArrayList<>();
    private long nanos;
    private final SingleFlightCache<String> recent = new SingleFlightCache<>(Duration.ofNanos(100), () -> nanos, () -> {
        var attempt = new CompletableFuture<String>();
        attempts.add(attempt);
        return attempt;
    });

    @Test
    void aStuckAttemptIsSharedEvenAfterACallerGivesUp() {
        recent.get().cancel(false);
        nanos += 1_000;
        var second = recent.get();
        attempts.get(0).complete("at last");

        assertThat(attempts).hasSize(1);
        assertThat(second).isCompletedWithValue("at last");
    }

    @Test
    void anOutcomeAgesFromWhenItCame() {
        recent.get();
        nanos += 1_000;
        attempts.get(0).completeExceptionally(new IllegalStateException());

        nanos += 99;
        assertThat(recent.get()).isCompletedExceptionally();
        nanos += 1;
        assertThat(recent.get()).isNotDone();
        assertThat(attempts).hasSize(2);
    }
}
