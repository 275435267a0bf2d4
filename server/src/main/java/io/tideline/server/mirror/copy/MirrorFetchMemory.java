package io.tideline.server.mirror.copy;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The memory that the fetches of all a broker's mirrors share. Each asks for no more than its share of the budget, though a
 * source sends a batch that is larger than that whole. Any thread may call it.
 */
final class MirrorFetchMemory {
    private final long budgetBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    MirrorFetchMemory(long budgetBytes) {
        this.budgetBytes = budgetBytes;
    }

    long budgetBytes() {
        return budgetBytes;
    }

    /** The size of the batches that have arrived, and are not yet appended or dropped. */
    long usedBytes() {
        return usedBytes.get();
    }

    void hold(long bytes) {
        usedBytes.addAndGet(bytes);
    }

    void release(long bytes) {
        usedBytes.addAndGet(-bytes);
    }
}
