/** Kafka's APIs for transactions, one handler each. The decisions are made behind {@code TransactionOperations}. */
@NullMarked
package io.tideline.server.kafka.transaction;

import org.jspecify.annotations.NullMarked;
