/**
 * The stored transaction state of a log: the aborted transaction indexes ({@code AbortIndex}) and the producer
 * snapshots ({@code ProducerSnapshots}). Both can be rebuilt from the batches (KIP-98).
 */
@NullMarked
package io.tideline.log.txn;

import org.jspecify.annotations.NullMarked;
