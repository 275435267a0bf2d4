/**
 * Kafka's classic group protocol, in which a member does the assigning. Requests enter at {@code ClassicProtocol};
 * {@code ClassicRebalance} leads a group from one generation to the next.
 *
 * <p>Only completed generations are stored. A new coordinator restores the last one, so a stable group does not notice
 * a failover, and a rebalance that was under way starts again. No member gets an assignment before it is replicated.
 */
@NullMarked
package io.tideline.coordinator.group.classic;

import org.jspecify.annotations.NullMarked;
