package io.tideline.coordinator.group;

import java.util.concurrent.atomic.AtomicLong;

/** The heap that the members, or the offsets, of all groups on one broker take, and may take. Thread-safe. */
public final class GroupMemory {
    private final long maxBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    public GroupMemory(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    public long usedBytes() {
        return usedBytes.get();
    }

    long maxBytes() {
        return maxBytes;
    }

    void add(long change) {
        usedBytes.addAndGet(change);
    }
}
