package io.tideline.log.segment;

import java.util.concurrent.atomic.AtomicLong;

/**
 * An estimate of which of a broker's writes are still in the page cache ("warm"), and so may be read on an event loop.
 * One window serves all the broker's logs, since they share that cache. Thread-safe.
 *
 * <p>Writes fall into generations of half the budget, and the last two are warm. Time counts as writing, at one budget in
 * {@link #MAX_AGE_MS}. So what is warm is within both the budget and that age, however many logs there are.
 */
public final class PageCacheWindow {
    public static final long MAX_AGE_MS = 60_000;
    private static final long MIN_BUDGET_BYTES = 64 << 20;

    private final long budgetBytes;
    private final AtomicLong position = new AtomicLong();
    private final AtomicLong writtenBytes = new AtomicLong();
    /** The newest generation that has a write. */
    private volatile long lastWritten;
    // Guarded by this.
    private long agedToMs;
    /** What had been written when {@link #lastWritten} began, and when the generation before it began. */
    private long beforeLast;

    private long beforePrevious;

    public PageCacheWindow(long budgetBytes) {
        this.budgetBytes = budgetBytes;
    }

    /** The bytes written in the warm generations. The figure only feeds a meter, and a race may put it slightly off. */
    public long warmBytes() {
        long total = writtenBytes.get();
        long current = generationAt(position.get());
        synchronized (this) {
            return current == lastWritten ? total - beforePrevious : holds(lastWritten) ? total - beforeLast : 0;
        }
    }

    public static PageCacheWindow smallest() {
        return new PageCacheWindow(MIN_BUDGET_BYTES);
    }

    /** Returns the generation of this write. */
    public long onWritten(int bytes) {
        long generation = generationAt(position.getAndAdd(bytes));
        if (generation > lastWritten) {
            begin(generation);
        }
        writtenBytes.addAndGet(bytes);
        return generation;
    }

    boolean holds(long generation) {
        return generation >= generationAt(position.get()) - 1;
    }

    public synchronized void ageTo(long uptimeMs) {
        long elapsedMs = Math.max(0, Math.min(MAX_AGE_MS, uptimeMs - agedToMs));
        agedToMs = uptimeMs;
        position.addAndGet(budgetBytes * elapsedMs / MAX_AGE_MS);
    }

    private synchronized void begin(long generation) {
        if (generation > lastWritten) {
            beforePrevious = generation == lastWritten + 1 ? beforeLast : writtenBytes.get();
            beforeLast = writtenBytes.get();
            lastWritten = generation;
        }
    }

    private long generationAt(long at) {
        return at / (budgetBytes / 2);
    }
}
