/**
 * The internals of the producer. Start at {@code ProducerCore}.
 *
 * <p>Callers' threads encode records into batches: {@code TopicQueue} picks the partition, {@code BatchQueue} fills
 * the batch, {@code BufferPool} bounds the memory. The event loop does the rest: {@code Sender} visits each partition
 * that has batches, {@code IdempotentSequencer} decides what may go and what a result means, and {@code BrokerProduceStream} sends it to a
 * broker.
 *
 * <p>Every record's callback runs exactly once, and never while a lock is held.
 */
@NullMarked
package io.tideline.client.internal.producer;

import org.jspecify.annotations.NullMarked;
