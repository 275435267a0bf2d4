package io.tideline.client.internal.consumer;

import io.netty.buffer.ByteBuf;
import io.tideline.model.Failure;

/** The result of a fetch, which the event loop hands to the caller's thread: batches or an error. */
sealed interface Arrival {
    Feed feed();

    /** Whole batches, in a pooled buffer that {@link Inbox#release} gives back. */
    record Chunk(Feed feed, ByteBuf batches, AbortedRanges aborted) implements Arrival {}

    /** An error that ends the fetching. Nothing follows it from the same {@link Feed}. */
    record Stop(Feed feed, Failure failure) implements Arrival {}
}
