/**
 * The plain workload: numbered records at a steady rate, and consumers that follow them. Start at {@code RecordsWorkload}.
 * {@code PartitionChecker} holds its checks.
 */
@NullMarked
package io.tideline.chaos.workload.records;

import org.jspecify.annotations.NullMarked;
