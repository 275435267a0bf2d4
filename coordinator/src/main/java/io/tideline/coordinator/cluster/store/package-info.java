/**
 * ZooKeeper, narrowed to what the cluster needs: a tree of versioned values with atomic writes and change notices.
 * {@code ZooKeeperStore} is the only class that touches Curator.
 */
@NullMarked
package io.tideline.coordinator.cluster.store;

import org.jspecify.annotations.NullMarked;
