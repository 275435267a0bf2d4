package io.tideline.log.producer;

/**
 * A coordinator's order to end a producer's transaction on one partition.
 *
 * @param producerEpoch the one that the marker carries
 * @param bumpsEpoch that is higher than the epoch in which the transaction wrote, so a transaction that is open in
 *     {@code producerEpoch} is a later one
 */
public record TransactionEnd(
        long producerId, short producerEpoch, int coordinatorEpoch, boolean commit, boolean bumpsEpoch) {}
