package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import java.util.List;
import java.util.Set;

/** An immutable description of a consumer group, for ConsumerGroupDescribe. */
public record ConsumerGroupDescription(
        GroupSummary.State state, int epoch, int targetEpoch, Assignor assignor, List<Member> members) {
    public record Member(
            String id,
            ConsumerMemberMetadata metadata,
            int epoch,
            Set<TopicIdPartition> assigned,
            Set<TopicIdPartition> target) {}
}
