/**
 * The internals of the producer. Start at {@code Pipeline}.
 *
 * <p>Callers' threads encode records into batches: {@code TopicQueue} picks the partition, {@code PartitionQueue} fills
 * the batch, {@code BufferPool} bounds the memory. The event loop does the rest: {@code Sender} visits each partition
 * that has batches, {@code Delivery} decides what may go and what a result means, and {@code ProduceLane} sends it to a
 * broker.
 *
 * <p>Every record's callback runs exactly once, and never while a lock is held.
 */
@NullMarked
package io.tideline.client.internal.producer;

import org.jspecify.annotations.NullMarked;
