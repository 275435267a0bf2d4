package io.tideline.server.kafka.records;

/** The broker-wide limit on fetch sessions. A consumer that gets no session sends full requests. Thread-safe. */
public final class FetchSessionBudget {
    /** What a session is taken to cost on the heap for each of its partitions. */
    private static final int PARTITION_BYTES = 256;

    private final long maxBytes;
    private int freeSlots;
    private long usedBytes;

    public FetchSessionBudget(int slots, long maxBytes) {
        this.freeSlots = slots;
        this.maxBytes = maxBytes;
    }

    public synchronized long usedBytes() {
        return usedBytes;
    }

    /** Changes one session's share, where 0 partitions is no session. Returns false, changing nothing, if it is too much. */
    synchronized boolean resize(int fromPartitions, int toPartitions) {
        int slots = Integer.signum(toPartitions) - Integer.signum(fromPartitions);
        long bytes = (long) PARTITION_BYTES * (toPartitions - fromPartitions);
        if (slots > freeSlots || usedBytes + bytes > maxBytes) {
            return false;
        }
        freeSlots -= slots;
        usedBytes += bytes;
        return true;
    }
}
