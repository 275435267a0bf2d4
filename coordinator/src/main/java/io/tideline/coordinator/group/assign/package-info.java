/**
 * Decides which member of a group should have which partition. Start at {@code Assignor}. Pure functions: the same
 * members in the same order give the same answer. How a partition gets from one member to the next is not decided here.
 */
@NullMarked
package io.tideline.coordinator.group.assign;

import org.jspecify.annotations.NullMarked;
