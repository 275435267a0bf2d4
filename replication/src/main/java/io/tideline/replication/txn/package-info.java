/**
 * Transactions on a partition's leader: verifying a transactional write with its coordinator (KIP-890), and appending
 * the markers that end it. Start at {@code TransactionalAppender}.
 */
@NullMarked
package io.tideline.replication.txn;

import org.jspecify.annotations.NullMarked;
