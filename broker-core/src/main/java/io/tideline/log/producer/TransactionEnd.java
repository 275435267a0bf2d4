package io.tideline.log.producer;

/**
 * A coordinator's request to end a producer's transaction on one partition, as in WriteTxnMarkers.
 *
 * @param producerEpoch the one that the marker carries
 * @param bumpsEpoch whether that epoch is above the one in which the transaction wrote (KIP-890), so that a transaction
 *     that is open in {@code producerEpoch} is a later one
 */
public record TransactionEnd(
        long producerId, short producerEpoch, int coordinatorEpoch, boolean commit, boolean bumpsEpoch) {}
