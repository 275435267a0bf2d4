/**
 * Finding a dead or cut-off broker sooner than ZooKeeper would. {@code PeerWatch} forms this broker's suspicions, which
 * go into its registration for all to see. {@code Verdicts} says what follows when most brokers agree.
 *
 * <p>All of it is only for speed. A wrong verdict costs a change of leader, and epochs keep every acked record.
 */
@NullMarked
package io.tideline.coordinator.cluster.liveness;

import org.jspecify.annotations.NullMarked;
