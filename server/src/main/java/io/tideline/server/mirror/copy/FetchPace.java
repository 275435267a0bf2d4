package io.tideline.server.mirror.copy;

import java.util.OptionalLong;
import java.util.function.LongSupplier;

/** The throttle of one mirror on one broker, and the size of its fetches. It belongs to the fetcher's loop. */
final class FetchPace {
    private static final int MAX_FETCH_BYTES = 4 << 20;
    private static final int FETCHES_PER_SECOND = 4;

    private final long budgetBytes;
    private final OptionalLong bytesPerSecond;
    private final LongSupplier uptimeMs;
    private double paidUntilMs;

    FetchPace(long budgetBytes, OptionalLong bytesPerSecond, LongSupplier uptimeMs) {
        this.budgetBytes = budgetBytes;
        this.bytesPerSecond = bytesPerSecond;
        this.uptimeMs = uptimeMs;
    }

    /** @param fetches how many this broker may have under way at once */
    int maxBytes(int fetches) {
        long share = Math.min(budgetBytes, bytesPerSecond.orElse(Long.MAX_VALUE) / FETCHES_PER_SECOND) / fetches;
        return (int) Math.max(1, Math.min(MAX_FETCH_BYTES, share));
    }

    void onFetched(long bytes) {
        if (bytesPerSecond.isPresent()) {
            // A little of the time that has passed counts, or the time of each round trip would be lost.
            paidUntilMs = Math.max(paidUntilMs, uptimeMs.getAsLong() - 1_000.0 / FETCHES_PER_SECOND)
                    + 1_000.0 * bytes / bytesPerSecond.getAsLong();
        }
    }

    long delayMs() {
        return Math.max(0, (long) Math.ceil(paidUntilMs) - uptimeMs.getAsLong());
    }
}
