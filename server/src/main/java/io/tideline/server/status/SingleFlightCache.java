package io.tideline.server.status;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A cache of one costly result, which callers share while it is computed and briefly after. A second attempt never
 * starts before the first has ended, so work cannot pile up behind a stuck disk. Any thread may call it.
 */
public final class SingleFlightCache<T> {
    private final long freshNanos;
    private final LongSupplier nanoTime;
    private final Supplier<CompletableFuture<T>> attempt;

    private @Nullable CompletableFuture<T> latest;
    private volatile long endedNanos;

    public SingleFlightCache(Duration freshFor, Supplier<CompletableFuture<T>> attempt) {
        this(freshFor, System::nanoTime, attempt);
    }

    SingleFlightCache(Duration freshFor, LongSupplier nanoTime, Supplier<CompletableFuture<T>> attempt) {
        this.freshNanos = freshFor.toNanos();
        this.nanoTime = nanoTime;
        this.attempt = attempt;
    }

    /** Returns a future of the caller's own, which it may time out without harm to other callers. */
    public synchronized CompletableFuture<T> get() {
        if (latest == null || (latest.isDone() && nanoTime.getAsLong() - endedNanos >= freshNanos)) {
            latest = attempt.get().whenComplete((result, failure) -> endedNanos = nanoTime.getAsLong());
        }
        return latest.copy();
    }
}
