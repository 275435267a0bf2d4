package io.tideline.coordinator.transaction;

/** The two versions of the transaction protocol. Each request says which it speaks. */
public enum Protocol {
    /** The producer adds partitions before it writes to them, and keeps its epoch from one transaction to the next. */
    V1,
    /** A first write adds its partition, and every end raises the epoch (KIP-890). */
    V2
}
