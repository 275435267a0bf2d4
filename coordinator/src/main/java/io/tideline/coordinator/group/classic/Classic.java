package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.GroupMemory;
import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.GroupTable;
import io.tideline.coordinator.group.Protocol;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Reply;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The entry points of the classic protocol: JoinGroup, SyncGroup, Heartbeat, LeaveGroup and DescribeGroups. Each runs
 * on the {@link GroupTable} that holds its group, and throws a {@link Failure} to refuse.
 */
public final class Classic {
    /**
     * @param snapshot unless the group is stable, its protocol and what depends on that may be about to change
     */
    public record Description(GroupSummary summary, Snapshot snapshot) {}

    private Classic() {}

    public static Protocol protocol(ClassicSettings settings, GroupMemory memory) {
        return new Protocol(
                ClassicGroup.class, Set.of(Snapshot.KEY_TYPE), context -> new ClassicGroup(context, settings, memory));
    }

    public static void join(GroupTable table, String id, Join join, Reply<Joined> reply) {
        checkId(id);
        table.enter(ClassicGroup.class, id, group -> group.join(join, reply));
    }

    public static void sync(GroupTable table, String id, Sync sync, Reply<Sync.Result> reply) {
        groupOf(table, id, sync.caller()).sync(sync, reply);
    }

    public static void heartbeat(GroupTable table, String id, Caller caller) {
        groupOf(table, id, caller).heartbeat(caller);
    }

    /** Handles LeaveGroup. Returns for each caller the error that kept it from leaving, if any. */
    public static List<Optional<Failure>> leave(GroupTable table, String id, List<Caller> callers) {
        checkId(id);
        List<Optional<Failure>> outcomes = new ArrayList<>();
        for (Caller caller : callers) {
            try {
                groupOf(table, id, caller).leave(caller);
                outcomes.add(Optional.empty());
            } catch (Failure refused) {
                outcomes.add(Optional.of(refused));
            }
        }
        return outcomes;
    }

    public static Description describe(GroupTable table, String id) {
        GroupSummary summary = table.describe(id).summary();
        if (summary.kind() != GroupSummary.Kind.CLASSIC) {
            throw new Failure(ErrorCode.UNKNOWN_GROUP, "Group '%s' is not a classic group.".formatted(id));
        }
        return new Description(
                summary,
                table.find(ClassicGroup.class, id)
                        .map(ClassicGroup::snapshot)
                        .orElse(new Snapshot(Generation.NONE, List.of())));
    }

    private static ClassicGroup groupOf(GroupTable table, String id, Caller caller) {
        checkId(id);
        return table.find(ClassicGroup.class, id).orElseThrow(() -> GroupTable.unknownMember(id, caller.memberId()));
    }

    private static void checkId(String id) {
        if (id.isEmpty()) {
            throw new Failure(ErrorCode.INVALID_GROUP_ID, "A group with members needs an id that is not empty.");
        }
    }
}
