package io.tideline.log.producer;

import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * A partition's state for one producer, as DescribeProducers returns it (KIP-664).
 *
 * @param lastSequence empty if it has written nothing in this epoch
 * @param coordinatorEpoch that of its last marker
 * @param transactionStart the first offset of its open transaction
 */
public record ActiveProducer(
        long producerId,
        short epoch,
        OptionalInt lastSequence,
        long lastSeenMs,
        OptionalInt coordinatorEpoch,
        OptionalLong transactionStart) {}
