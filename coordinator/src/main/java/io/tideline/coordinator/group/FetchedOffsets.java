package io.tideline.coordinator.group;

import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.model.PartitionName;
import java.util.Map;
import java.util.Set;

/**
 * The result of an OffsetFetch.
 *
 * @param offsets the committed offsets, without the partitions that have none
 * @param unstable the partitions with an offset pending in an open transaction. A fetch that requires stable offsets
 *     (KIP-447) must refuse these.
 */
public record FetchedOffsets(Map<PartitionName, StoredOffset> offsets, Set<PartitionName> unstable) {}
