/**
 * Takes the transaction requests of both listeners to the transaction coordinator, and connects coordinators with the
 * partitions of other brokers. Start at {@code TransactionOperations}.
 */
@NullMarked
package io.tideline.server.transaction;

import org.jspecify.annotations.NullMarked;
