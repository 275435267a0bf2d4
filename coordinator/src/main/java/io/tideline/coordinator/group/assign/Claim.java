package io.tideline.coordinator.group.assign;

import java.util.Collection;
import java.util.List;

/**
 * What one member brings to an assignment.
 *
 * @param topics those that it subscribes to, each once
 * @param previous what it was last meant to have. This may name partitions that are gone, or that another claims too.
 */
public record Claim(List<TopicShape> topics, Collection<PartitionId> previous) {}
