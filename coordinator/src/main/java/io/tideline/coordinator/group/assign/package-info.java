/**
 * The partition assignors of consumer groups. Start at {@code Assignor}. They are pure functions: the same members in
 * the same order give the same result. How a partition gets from one member to the next is not decided here.
 */
@NullMarked
package io.tideline.coordinator.group.assign;

import org.jspecify.annotations.NullMarked;
