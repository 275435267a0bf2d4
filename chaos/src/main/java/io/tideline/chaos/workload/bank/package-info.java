/**
 * Exactly-once processing under faults: workers turn each order into a debit and a credit, in a transaction with the
 * order's offset. Start at {@code BankWorkload}. {@code BankChecker} holds the checks.
 */
@NullMarked
package io.tideline.chaos.workload.bank;

import org.jspecify.annotations.NullMarked;
