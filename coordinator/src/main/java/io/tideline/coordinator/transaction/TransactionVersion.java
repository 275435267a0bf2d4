package io.tideline.coordinator.transaction;

/** The two versions of the transaction protocol. Each request says which one it uses. */
public enum TransactionVersion {
    /** The producer adds partitions before it writes to them, and keeps its epoch from one transaction to the next. */
    V1,
    /** The first write to a partition adds it, and every commit or abort bumps the producer epoch (KIP-890). */
    V2
}
