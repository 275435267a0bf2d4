/**
 * Keeps a coordinator's state in a partition of an internal topic. Start at {@code Shard}; a coordinator implements
 * {@code Machine} and sees only its {@code Journal}.
 *
 * <p>A machine's durable state is always that of the leader's whole log, committed or not. Nothing is ever rolled back:
 * a leader does not truncate, and when its epoch ends the machine is thrown away. In return no answer leaves before the
 * high watermark has passed all that the answer may rest on.
 */
@NullMarked
package io.tideline.coordinator.shard;

import org.jspecify.annotations.NullMarked;
