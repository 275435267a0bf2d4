/**
 * Internal. The consumer. Start at {@code Assignment}.
 *
 * <p>The loop's {@code Fetcher} keeps a {@code Feed} running for each partition, and leaves what arrives in the {@code
 * Inbox}. The caller's thread takes it from there, and a {@code PartitionReader} checks and decodes it. A seek replaces
 * the feed, so whatever the old one still brings is known to be stale.
 *
 * <p>Whoever holds a {@code Chunk} must release it.
 */
@NullMarked
package io.tideline.client.internal.consumer;

import org.jspecify.annotations.NullMarked;
