package io.tideline.client.internal.group;

import io.tideline.model.PartitionName;
import java.util.Set;

/** One step of a rebalance: partitions that are assigned to a member, revoked from it, or lost. */
public record RebalanceStep(Kind kind, Set<PartitionName> partitions) {
    public enum Kind {
        ASSIGNED,
        /** The member still owns the partitions, until it releases them. */
        REVOKED,
        /** Another member may be reading the partitions already. */
        LOST
    }
}
