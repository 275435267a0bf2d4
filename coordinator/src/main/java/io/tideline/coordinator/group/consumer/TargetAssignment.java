package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.TopicIdPartition;
import java.util.NavigableSet;

/** A member's target assignment (KIP-848): the partitions that it should come to own, as of a group epoch. */
record TargetAssignment(int epoch, NavigableSet<TopicIdPartition> partitions) {}
