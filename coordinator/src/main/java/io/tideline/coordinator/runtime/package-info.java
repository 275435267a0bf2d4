/**
 * The runtime that keeps a coordinator's state in a partition of an internal topic. Start at {@code CoordinatorRuntime}; a
 * coordinator implements {@code CoordinatorStateMachine} and sees only its {@code CoordinatorLog}.
 *
 * <p>A state machine's durable state is always that of the leader's whole log, committed or not. Nothing is ever rolled
 * back: a leader does not truncate, and when its epoch ends the state machine is discarded. In return, no response is
 * sent before the high watermark has passed every record that it may depend on.
 */
@NullMarked
package io.tideline.coordinator.runtime;

import org.jspecify.annotations.NullMarked;
