package io.tideline.client.internal.group;

import io.tideline.model.PartitionName;
import java.util.Set;

/** One step that a member's partitions take. */
public record Rebalance(Kind kind, Set<PartitionName> partitions) {
    public enum Kind {
        ASSIGNED,
        /** Still the member's, until it releases them. */
        REVOKED,
        /** Another member may be reading them already. */
        LOST
    }
}
