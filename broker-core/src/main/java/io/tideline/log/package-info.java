/**
 * One partition's records on disk. Start at {@code LogManager}, which hands out each {@code Log}. Knows nothing of replicas
 * or sockets, and has no thread or clock of its own.
 *
 * <p>One thread at a time appends and truncates; any thread may read. Always {@code startOffset <= highWatermark <=
 * endOffset} and {@code flushedOffset <= endOffset}. Indexes, epochs and producer state can be rebuilt from the batches.
 *
 * <p>Two rules make a crash harmless. What a checkpoint or a snapshot claims is made durable before the claim is; and a
 * claim is durably withdrawn before what it speaks of is cut.
 *
 * <p>Locks are taken in this order: a log's maintenance lock, its segments' lock, its directory's checkpoints.
 */
@NullMarked
package io.tideline.log;

import org.jspecify.annotations.NullMarked;
