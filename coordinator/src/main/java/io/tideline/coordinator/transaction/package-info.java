/**
 * The transaction coordinator. Start at {@code TransactionCoordinator}; {@code TransactionMetadata} is what it stores.
 *
 * <p>What always holds:
 *
 * <ul>
 *   <li>A partition is in the replicated record of a transaction before it may take a write of it, so every write is
 *       followed by a marker.
 *   <li>A decision is replicated before any marker or answer tells of it, and is never changed. If an unclean election
 *       loses it or a marker, {@code DecisionRecovery} and {@code HangingTransactionAborter} restore it from the logs that still show it.
 *   <li>An id's next transaction opens only once every marker of the last one is committed.
 * </ul>
 */
@NullMarked
package io.tideline.coordinator.transaction;

import org.jspecify.annotations.NullMarked;
