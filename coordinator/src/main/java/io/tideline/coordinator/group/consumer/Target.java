package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.PartitionId;
import java.util.NavigableSet;

/** What one member should come to own, as computed for a group epoch. */
record Target(int epoch, NavigableSet<PartitionId> partitions) {}
