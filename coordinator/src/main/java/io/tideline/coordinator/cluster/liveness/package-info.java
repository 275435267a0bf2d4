/**
 * Failure detection that is faster than a ZooKeeper session timeout. {@code FailureDetector} finds the peers that this broker
 * suspects, which go into its registration for all to see. {@code FencingQuorum} fences one when most brokers agree.
 *
 * <p>All of it is only for speed. A wrong suspicion costs a change of leader, and epochs keep every acked record.
 */
@NullMarked
package io.tideline.coordinator.cluster.liveness;

import org.jspecify.annotations.NullMarked;
