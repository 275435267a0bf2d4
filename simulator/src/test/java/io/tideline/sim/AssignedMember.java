package io.tideline.sim;

import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** A simulated group member that uses the consumer protocol (KIP-848). */
final class AssignedMember extends GroupMember {
    enum Style {
        /** Sends every field each time, and has its heartbeats held, as Tideline's client does. */
        NATIVE,
        /** Sends and receives only what has changed, and subscribes by pattern, as Kafka's client can. */
        KAFKA,
        /** As {@link #KAFKA}, but a static member, with an instance id that its successors share. */
        STATIC
    }

    static final String INSTANCE = "static";
    static final int HEARTBEAT_MS = 600;
    private static final int REBALANCE_TIMEOUT_MS = 2_000;
    private static final Set<ErrorCode> NO_LONGER_A_MEMBER =
            EnumSet.of(ErrorCode.UNKNOWN_GROUP, ErrorCode.UNKNOWN_MEMBER, ErrorCode.FENCED_MEMBER);

    private final String id;
    private final Style style;
    private int epoch;
    private long heartbeats;
    private Set<TopicIdPartition> assigned = Set.of();
    /** Null until the coordinator is known to have received the partitions that this member owns. */
    private Set<TopicIdPartition> reported;

    private boolean revoking;

    AssignedMember(SimGroup group, String id, Style style) {
        super(group, style == Style.STATIC ? INSTANCE : id);
        this.id = id;
        this.style = style;
    }

    @Override
    void join() {
        beat();
    }

    @Override
    MemberIdentity caller() {
        return new MemberIdentity(id, instanceId(), epoch);
    }

    @Override
    void sayGoodbye(GroupCoordinatorShard table) {
        if (style == Style.STATIC) {
            ConsumerGroup.in(table, group.id()).leaveTemporarily(id, name);
        } else {
            ConsumerGroup.in(table, group.id()).leave(id, null);
        }
    }

    private void beat() {
        boolean isNative = style == Style.NATIVE;
        boolean full = isNative || reported == null;
        Set<TopicIdPartition> owned = new TreeSet<>(owned());
        var update = new ConsumerGroupHeartbeat.Update(
                instanceId(),
                null,
                id,
                "/member",
                isNative ? group.topics().names() : null,
                full && !isNative ? String.join("|", group.topics().names()) : null,
                full ? REBALANCE_TIMEOUT_MS : null,
                null,
                0);
        var heartbeat = new ConsumerGroupHeartbeat(
                id,
                epoch,
                isNative ? ++heartbeats : 0,
                update,
                full || !owned.equals(reported) ? owned : null,
                isNative);
        this.<ConsumerGroupHeartbeat.Answer>call(
                "a heartbeat",
                HEARTBEAT_MS + 400,
                (table, reply) -> {
                    if (heartbeat.epoch() == 0) {
                        EpochKeeper.beforeJoin(table, group, GroupSummary.Kind.CONSUMER);
                    }
                    ConsumerGroup.heartbeat(table, group.id(), heartbeat, reply);
                },
                answer -> onGranted(answer.assigned(), answer.epoch()),
                Reply.of(
                        answer -> {
                            reported = owned;
                            epoch = answer.epoch();
                            if (full || answer.mayHaveChanged()) {
                                assigned = answer.assigned();
                            }
                            reconcile();
                            after(isNative && !revoking ? 2 : HEARTBEAT_MS, this::beat);
                        },
                        this::onFailure));
    }

    private void reconcile() {
        List<TopicIdPartition> lost = owned().stream()
                .filter(partition -> !assigned.contains(partition))
                .toList();
        if (!lost.isEmpty() && !revoking) {
            revoking = true;
            boolean dawdles =
                    !group.calls().isCalm() && group.cluster().random().nextInt(10) == 0;
            after(dawdles ? 2 * REBALANCE_TIMEOUT_MS : 20, () -> giveUp(lost, () -> revoking = false));
        }
        assigned.forEach(partition -> take(partition, epoch));
    }

    private void onFailure(ApiException failure) {
        reported = null;
        if (NO_LONGER_A_MEMBER.contains(failure.code())) {
            dropAll();
            epoch = 0;
        }
        after(300, this::beat);
    }

    private String instanceId() {
        return style == Style.STATIC ? name : null;
    }
}
