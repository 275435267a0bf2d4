/**
 * A broker's replicas. {@code ReplicaManager} opens and removes logs as they are assigned, and each {@code Replica}
 * becomes a leader or a follower as its partition's state says.
 */
@NullMarked
package io.tideline.replication.manager;

import org.jspecify.annotations.NullMarked;
