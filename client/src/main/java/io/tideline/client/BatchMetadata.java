package io.tideline.client;

/**
 * What a record shares with the others of its batch.
 *
 * @param leaderEpoch that of the leader which stored the batch
 * @param producerId -1 if the producer was not idempotent, and then so is {@code producerEpoch}
 * @param compression the codec, as {@code compression.type} names it
 * @param logAppendTime whether the broker set the timestamps, and not the producer
 */
public record BatchMetadata(
        int leaderEpoch,
        long producerId,
        int producerEpoch,
        String compression,
        boolean transactional,
        boolean logAppendTime) {}
