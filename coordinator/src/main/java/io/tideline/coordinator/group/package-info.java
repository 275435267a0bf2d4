/**
 * The group coordinator. Start at {@code GroupCoordinatorShard}, the state machine of one partition of {@code __consumer_offsets}.
 * Each rebalance protocol implements {@code Group} in a package of its own, which this one does not know.
 *
 * <p>Offsets belong to a group's id and not to its protocol, so they outlast a change of protocol.
 */
@NullMarked
package io.tideline.coordinator.group;

import org.jspecify.annotations.NullMarked;
