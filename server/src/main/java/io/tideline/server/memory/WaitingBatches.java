package io.tideline.server.memory;

/** The count of one connection's batches that wait for validation, or for a transaction coordinator. Thread-safe. */
public interface WaitingBatches {
    /** For batches that come over no client's connection. */
    WaitingBatches UNCOUNTED = new WaitingBatches() {
        @Override
        public void addBatch(int bytes) {}

        @Override
        public void removeBatch(int bytes) {}
    };

    /** Counts a batch that has arrived. If memory is short, its connection is paused. */
    void addBatch(int bytes);

    void removeBatch(int bytes);
}
