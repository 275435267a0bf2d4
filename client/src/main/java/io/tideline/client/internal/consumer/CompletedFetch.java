package io.tideline.client.internal.consumer;

import io.netty.buffer.ByteBuf;
import io.tideline.model.ApiException;

/** The result of a fetch, which the event loop hands to the caller's thread: batches or an error. */
sealed interface CompletedFetch {
    PartitionFetchState fetchState();

    /** Whole batches, in a pooled buffer that {@link FetchBuffer#release} gives back. */
    record Chunk(PartitionFetchState fetchState, ByteBuf batches, AbortedRanges aborted) implements CompletedFetch {}

    /** An error that ends the fetching. Nothing follows it from the same {@link PartitionFetchState}. */
    record Stop(PartitionFetchState fetchState, ApiException failure) implements CompletedFetch {}
}
