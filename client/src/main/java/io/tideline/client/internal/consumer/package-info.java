/**
 * The internals of the consumer. Start at {@code ConsumerAssignment}.
 *
 * <p>On the event loop, the {@code Fetcher} keeps a {@code PartitionFetchState} for each partition, and puts the results in the
 * {@code FetchBuffer}. The caller's thread takes them from there, and a {@code PartitionReader} checks and decodes them. A
 * seek replaces the {@code PartitionFetchState}, so any late result of the old one is known to be stale.
 *
 * <p>Whoever holds a {@code Chunk} must release it.
 */
@NullMarked
package io.tideline.client.internal.consumer;

import org.jspecify.annotations.NullMarked;
