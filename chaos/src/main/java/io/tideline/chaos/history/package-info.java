/**
 * What happened in a run: {@code Timeline} for the faults and the cluster's state, {@code Traffic} for the acks, and
 * {@code Verdict} for what went wrong. All are thread-safe, and none holds anything for each record. Times are
 * milliseconds since the load began.
 */
@NullMarked
package io.tideline.chaos.history;

import org.jspecify.annotations.NullMarked;
