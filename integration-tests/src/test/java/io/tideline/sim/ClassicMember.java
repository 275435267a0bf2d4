package io.tideline.sim;

import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.GroupFailure;
import io.tideline.coordinator.group.GroupTable;
import io.tideline.coordinator.group.assign.PartitionId;
import io.tideline.coordinator.group.classic.Classic;
import io.tideline.coordinator.group.classic.Join;
import io.tideline.coordinator.group.classic.Joined;
import io.tideline.coordinator.group.classic.MemberState;
import io.tideline.coordinator.group.classic.Offer;
import io.tideline.coordinator.group.classic.Profile;
import io.tideline.coordinator.group.classic.Sync;
import io.tideline.model.Failure;
import io.tideline.model.TopicId;
import io.tideline.replication.loop.Reply;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A member under the classic protocol, which gives up everything in each rebalance. */
final class ClassicMember extends GroupMember {
    private static final int HEARTBEAT_MS = 800;
    private static final int REBALANCE_TIMEOUT_MS = 3_000;
    private static final long PARKED_TIMEOUT_MS = REBALANCE_TIMEOUT_MS + 1_000;
    private static final int PARTITION_BYTES = 2 * Long.BYTES + Integer.BYTES;

    private String id = "";
    private int generation = -1;
    /** What it shared out, if it leads. */
    private List<PartitionId> shared;

    ClassicMember(SimGroup group, String name) {
        super(group, name);
    }

    @Override
    void join() {
        var join = new Join(
                new Caller(id, null, -1),
                new Profile(name, "/member", GroupsWorkload.SESSION_MS, REBALANCE_TIMEOUT_MS),
                "numbers",
                List.of(new Offer("in turn", ByteBuffer.allocate(0))),
                new Join.Abilities(true, false));
        this.<Joined>call(
                "a join",
                PARKED_TIMEOUT_MS,
                (table, reply) -> Classic.join(table, group.id(), join, reply),
                joined -> {},
                Reply.of(
                        joined -> {
                            if (joined instanceof Joined.Admitted admitted) {
                                sync(admitted);
                            } else {
                                id = ((Joined.Invited) joined).memberId();
                                join();
                            }
                        },
                        this::startOver));
    }

    @Override
    Caller caller() {
        return new Caller(id, null, generation);
    }

    @Override
    void sayGoodbye(GroupTable table) {
        Classic.leave(table, group.id(), List.of(caller()));
    }

    private void sync(Joined.Admitted admitted) {
        int joinedIn = admitted.generation().number();
        id = admitted.memberId();
        generation = joinedIn;
        shared = id.equals(admitted.generation().leader()) ? group.topics().partitions() : null;
        var sync = new Sync(caller(), null, null, shared == null ? Map.of() : shareOut(admitted.members()));
        this.<Sync.Result>call(
                "a sync",
                PARKED_TIMEOUT_MS,
                (table, reply) -> Classic.sync(table, group.id(), sync, reply),
                result -> onGranted(decode(result.assignment()), joinedIn),
                Reply.of(
                        result -> {
                            decode(result.assignment()).forEach(partition -> take(partition, joinedIn));
                            after(HEARTBEAT_MS, this::beat);
                        },
                        this::startOver));
    }

    private void beat() {
        if (shared != null && !shared.equals(group.topics().partitions())) {
            rejoin();
            return;
        }
        Caller caller = caller();
        send(
                "a heartbeat",
                table -> Classic.heartbeat(table, group.id(), caller),
                Reply.of(alive -> after(HEARTBEAT_MS, this::beat), failure -> {
                    if (failure instanceof GroupFailure || failure.code() == ErrorCode.UNKNOWN_MEMBER) {
                        rejoin();
                    } else {
                        after(300, this::beat);
                    }
                }));
    }

    private void rejoin() {
        giveUp(List.copyOf(owned()), this::join);
    }

    private void startOver(Failure failure) {
        if (failure.code() == ErrorCode.UNKNOWN_MEMBER) {
            id = "";
        }
        after(300, this::join);
    }

    private Map<String, ByteBuffer> shareOut(List<MemberState> members) {
        Map<String, ByteBuffer> shares = new TreeMap<>();
        members.forEach(member -> shares.put(member.id(), ByteBuffer.allocate(shared.size() * PARTITION_BYTES)));
        for (int i = 0; i < shared.size(); i++) {
            PartitionId partition = shared.get(i);
            shares.get(members.get((i + generation) % members.size()).id())
                    .putLong(partition.topic().high())
                    .putLong(partition.topic().low())
                    .putInt(partition.partition());
        }
        shares.values().forEach(ByteBuffer::flip);
        return shares;
    }

    private static List<PartitionId> decode(ByteBuffer share) {
        List<PartitionId> partitions = new ArrayList<>();
        for (ByteBuffer in = share.duplicate(); in.hasRemaining(); ) {
            partitions.add(new PartitionId(new TopicId(in.getLong(), in.getLong()), in.getInt()));
        }
        return partitions;
    }
}
