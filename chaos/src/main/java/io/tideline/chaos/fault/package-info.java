/**
 * The faults of a chaos run. {@code FaultSchedule} turns a seed into rounds of faults, and {@code Nemesis} carries them
 * out.
 *
 * <p>At most one replica has lost data and not caught up, so every run stays within what replication promises.
 */
@NullMarked
package io.tideline.chaos.fault;

import org.jspecify.annotations.NullMarked;
