package io.tideline.server.kafka.records;

/** The broker-wide limit on fetch sessions. A consumer that gets no session sends full requests. Thread-safe. */
public final class SessionBudget {
    private static final int MAX_PARTITIONS = 250_000;

    private int freeSlots;
    private int freePartitions = MAX_PARTITIONS;

    public SessionBudget(int slots) {
        this.freeSlots = slots;
    }

    /** Changes one session's share, where 0 partitions is no session. Returns false, changing nothing, if it is too much. */
    synchronized boolean resize(int fromPartitions, int toPartitions) {
        int slots = Integer.signum(toPartitions) - Integer.signum(fromPartitions);
        int partitions = toPartitions - fromPartitions;
        if (slots > freeSlots || partitions > freePartitions) {
            return false;
        }
        freeSlots -= slots;
        freePartitions -= partitions;
        return true;
    }
}
