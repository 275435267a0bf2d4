package io.tideline.server.memory;

/** The count of one connection's batches that wait for validation, or for a transaction coordinator. Thread-safe. */
public interface WaitingBatches {
    /** For batches that come over no client's connection. */
    WaitingBatches UNCOUNTED = new WaitingBatches() {
        @Override
        public boolean tryAddBatch(int bytes) {
            return true;
        }

        @Override
        public void removeBatch(int bytes) {}
    };

    /** Returns false if the broker has no memory for the batch. The connection is then being closed. */
    boolean tryAddBatch(int bytes);

    void removeBatch(int bytes);
}
