package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.PartitionId;
import java.util.List;
import java.util.Set;

/** An immutable description of a consumer group, for ConsumerGroupDescribe. */
public record Description(
        GroupSummary.State state, int epoch, int targetEpoch, Assignor assignor, List<Member> members) {
    public record Member(String id, Profile profile, int epoch, Set<PartitionId> assigned, Set<PartitionId> target) {}
}
