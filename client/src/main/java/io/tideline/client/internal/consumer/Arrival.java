package io.tideline.client.internal.consumer;

import io.netty.buffer.ByteBuf;
import io.tideline.model.Failure;

/** What a feed brings to the caller's thread. */
sealed interface Arrival {
    Feed feed();

    /** Whole batches, in a pooled buffer that {@link Inbox#release} gives back. */
    record Chunk(Feed feed, ByteBuf batches, AbortedRanges aborted) implements Arrival {}

    /** The feed cannot go on. Nothing follows it. */
    record Stop(Feed feed, Failure failure) implements Arrival {}
}
