package io.tideline.sim;

import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.classic.ClassicMemberMetadata;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.ConsumerFormat;
import io.tideline.coordinator.group.classic.JoinGroup;
import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import java.util.List;
import java.util.Set;

/**
 * The guard that keeps a simulated group's epochs rising, which is how {@link SimGroupChecker} orders owners. An empty
 * group that changes protocol starts them again, so it first gets a member of its old protocol, which dies at once.
 */
final class EpochKeeper {
    private static final String NAME = "short-lived";

    private EpochKeeper() {}

    static void beforeJoin(GroupCoordinatorShard table, SimGroup group, GroupSummary.Kind joining) {
        if (table.find(group.id())
                .filter(found -> found.isEmpty() && found.summary().kind() != joining)
                .isEmpty()) {
            return;
        }
        if (joining == GroupSummary.Kind.CLASSIC) {
            var update = new ConsumerGroupHeartbeat.Update(null, null, NAME, "/member", List.of(), null, 1, null, 0);
            ConsumerGroup.heartbeat(
                    table,
                    group.id(),
                    new ConsumerGroupHeartbeat(NAME, 0, 0, update, Set.of(), false),
                    new Outcome<>());
        } else {
            var join = new JoinGroup(
                    MemberIdentity.OUTSIDER,
                    new ClassicMemberMetadata(NAME, "/member", GroupsWorkload.SESSION_MS, GroupsWorkload.SESSION_MS),
                    ConsumerFormat.PROTOCOL_TYPE,
                    List.of(new JoinGroupProtocol(
                            ClassicMember.ASSIGNOR, ClassicConsumer.subscriptionOf(List.of(), List.of()))),
                    new JoinGroup.Abilities(false, false));
            ClassicProtocol.join(table, group.id(), join, new Outcome<>());
        }
    }
}
