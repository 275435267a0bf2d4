/**
 * The leader of a partition, for one leader epoch. It appends, serves reads, pushes its log to the followers, advances
 * the high watermark, and asks the controller to shrink and expand the ISR. Start at {@code Leader}.
 */
@NullMarked
package io.tideline.replication.leader;

import org.jspecify.annotations.NullMarked;
