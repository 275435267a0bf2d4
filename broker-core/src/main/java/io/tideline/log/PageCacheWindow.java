package io.tideline.log;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Guesses which of a broker's writes are still in the page cache, and so may be read on an event loop. One window serves all
 * its logs, since they share that cache. Thread-safe.
 *
 * <p>Writes fall into generations of half the budget, and the last two are warm. Time counts as writing, at one budget in
 * {@link #MAX_AGE_MS}. So what is warm is within both the budget and that age, however many logs there are.
 */
public final class PageCacheWindow {
    static final long MAX_AGE_MS = 60_000;
    private static final long MIN_BUDGET_BYTES = 64 << 20;
    private static final long MAX_BUDGET_BYTES = 16L << 30;

    private final long budgetBytes;
    private final AtomicLong position = new AtomicLong();
    // Guarded by this.
    private long agedToMs;

    PageCacheWindow(long budgetBytes) {
        this.budgetBytes = budgetBytes;
    }

    /** Counts on a quarter of the memory outside the heap. Direct buffers, cold reads and other processes take the rest. */
    public static PageCacheWindow forMemory(long machineBytes, long heapBytes) {
        return new PageCacheWindow(
                Math.max(MIN_BUDGET_BYTES, Math.min(MAX_BUDGET_BYTES, (machineBytes - heapBytes) / 4)));
    }

    static PageCacheWindow smallest() {
        return new PageCacheWindow(MIN_BUDGET_BYTES);
    }

    /** Returns the generation of this write. */
    long onWritten(int bytes) {
        return generationAt(position.getAndAdd(bytes));
    }

    boolean holds(long generation) {
        return generation >= generationAt(position.get()) - 1;
    }

    synchronized void ageTo(long uptimeMs) {
        long elapsedMs = Math.max(0, Math.min(MAX_AGE_MS, uptimeMs - agedToMs));
        agedToMs = uptimeMs;
        position.addAndGet(budgetBytes * elapsedMs / MAX_AGE_MS);
    }

    private long generationAt(long at) {
        return at / (budgetBytes / 2);
    }
}
