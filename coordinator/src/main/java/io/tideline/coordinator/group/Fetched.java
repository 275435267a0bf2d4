package io.tideline.coordinator.group;

import io.tideline.coordinator.group.offsets.Committed;
import io.tideline.model.PartitionName;
import java.util.Map;
import java.util.Set;

/**
 * @param offsets leaves out the partitions that have none
 * @param unstable the partitions for which an open transaction holds another. A stable fetch must refuse these.
 */
public record Fetched(Map<PartitionName, Committed> offsets, Set<PartitionName> unstable) {}
