/**
 * Recovery from the loss of ZooKeeper's data. Start at {@code MetadataRecovery}. Each broker keeps a
 * {@code MetadataCopy} on its disks, and stops acting in a ZooKeeper that lacks what the copy has. When an operator
 * asks, the broker with the newest copy makes a {@code RecoveryPlan} and writes the tree again.
 */
@NullMarked
package io.tideline.coordinator.cluster.recovery;

import org.jspecify.annotations.NullMarked;
