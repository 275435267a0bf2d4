package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.GroupContext;
import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.coordinator.group.GroupException;
import io.tideline.coordinator.group.GroupMemory;
import io.tideline.coordinator.group.GroupMemoryBudget;
import io.tideline.coordinator.group.GroupProtocol;
import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.MemberSummary;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.classic.ClassicGroup;
import io.tideline.coordinator.group.classic.ClassicMembership;
import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A group under the consumer rebalance protocol (KIP-848). A request that is refused throws an {@link ApiException}. */
public final class ConsumerGroup implements ClassicMembership.Provider {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerGroup.class);
    private static final long MAX_BYTES = 32 << 20;

    private final GroupContext context;
    private final ConsumerPolicy policy;
    private final ConsumerGroupState groupState = new ConsumerGroupState();
    private final GroupRecords records;
    private final GroupMemoryBudget budget;
    private final MemberAdmission admission;
    private final TargetAssignmentBuilder targetBuilder;
    private final GroupMigration migration;
    private final ClassicMemberAdapter classicMembers;
    private final HeldHeartbeats held;
    private final MemberTimers sessions;
    private final MemberTimers revocations;
    private final RequestSequencer heartbeats;
    private final RequestSequencer commits;
    private final AcknowledgedAssignments acknowledged = new AcknowledgedAssignments();
    /** The group's memory is charged only while it runs, because an abandoned load may never stop the group. */
    private boolean running;

    ConsumerGroup(
            GroupContext context,
            ConsumerPolicy policy,
            MigrationPolicy migrationPolicy,
            ClassicSettings classic,
            GroupMemory memory) {
        this.context = context;
        this.policy = policy;
        this.records = new GroupRecords(context.id());
        this.budget = new GroupMemoryBudget(context.id(), MAX_BYTES, memory);
        this.admission = new MemberAdmission(context.id(), groupState, records, policy.maxSize(), budget);
        this.targetBuilder = new TargetAssignmentBuilder(context.id(), groupState, records);
        this.migration = new GroupMigration(
                context, groupState, records, budget, migrationPolicy, policy.maxSize(), classic.maxSize());
        var pending = new PendingMembers(context, new GroupMemoryBudget(context.id(), MAX_BYTES, memory));
        this.classicMembers =
                new ClassicMemberAdapter(this, context, groupState, admission, migration, classic, pending);
        this.held = new HeldHeartbeats(context, groupState);
        this.sessions = new MemberTimers(context);
        this.revocations = new MemberTimers(context);
        this.heartbeats = new RequestSequencer(context.id());
        this.commits = new RequestSequencer(context.id());
    }

    public static GroupProtocol protocol(
            ConsumerPolicy policy, MigrationPolicy migrationPolicy, ClassicSettings classic, GroupMemory memory) {
        return new GroupProtocol(
                ConsumerGroup.class,
                GroupRecords.KEY_TYPES,
                context -> new ConsumerGroup(context, policy, migrationPolicy, classic, memory));
    }

    public static ConsumerGroup in(GroupCoordinatorShard table, String id) {
        return table.find(ConsumerGroup.class, id)
                .orElseThrow(() -> table.exists(id)
                        ? new GroupException(
                                GroupException.Reason.NOT_A_CONSUMER_GROUP,
                                "Group '%s' does not use the consumer protocol.".formatted(id))
                        : GroupCoordinatorShard.unknownGroup(id));
    }

    /** Handles ConsumerGroupHeartbeat. A heartbeat that joins may create the group, or convert a classic one. */
    public static void heartbeat(
            GroupCoordinatorShard table,
            String id,
            ConsumerGroupHeartbeat request,
            Reply<ConsumerGroupHeartbeat.Answer> reply) {
        if (request.joins()) {
            table.enter(ConsumerGroup.class, id, group -> {
                table.find(ClassicGroup.class, id)
                        .filter(classic -> !classic.isEmpty())
                        .ifPresent(classic -> group.upgrade(classic, request));
                group.heartbeat(request, reply);
            });
        } else {
            in(table, id).heartbeat(request, reply);
        }
    }

    public void leave(String member, @Nullable String instanceId) {
        admission.identify(member, instanceId);
        remove(member);
    }

    /** Lets a static member leave temporarily. Its partitions are kept for its restart until its session ends. */
    public void leaveTemporarily(String member, String instanceId) {
        CurrentAssignment current = admission.identify(member, instanceId);
        // A heartbeat that stayed held would count as the member's presence, and keep its successor out.
        held.fail(member, GroupCoordinatorShard.unknownMember(context.id(), member));
        context.append(List.of(records.currentAssignment(member, current.idleAt(CurrentAssignment.AWAY))));
        revocations.cancel(member);
        advanceHeld();
    }

    public ConsumerGroupDescription describe() {
        List<ConsumerGroupDescription.Member> members = new ArrayList<>();
        groupState.profiles().forEach((id, metadata) -> {
            CurrentAssignment current = groupState.currentAssignmentOf(id);
            members.add(new ConsumerGroupDescription.Member(
                    id,
                    metadata,
                    current.epoch(),
                    current.assigned().keySet(),
                    groupState.targetOf(id).partitions()));
        });
        // With nobody to assign to, nothing is out of date.
        int targetEpoch = isEmpty() ? groupState.epoch() : groupState.targetEpoch();
        return new ConsumerGroupDescription(
                state(), groupState.epoch(), targetEpoch, targetBuilder.assignor(), members);
    }

    @Override
    public ClassicMembership classicMembership() {
        return classicMembers;
    }

    @Override
    public void checkCommit(MemberIdentity caller, List<PartitionName> partitions, boolean transactional) {
        boolean needsNoMember = (!caller.hasEpoch() && isEmpty()) || (transactional && caller.isOutsider());
        if (!needsNoMember) {
            admission.checkCommit(caller, partitions, context.topics());
            commits.check(caller.memberId(), caller.serial());
            commits.onTaken(caller.memberId(), caller.serial());
        }
    }

    @Override
    public void checkFetch(MemberIdentity caller) {
        if (!caller.isOutsider()) {
            admission.checkFetch(caller);
        }
    }

    @Override
    public void apply(FieldReader key, @Nullable ByteBuffer value) {
        GroupRecords.apply(key, value, groupState);
        if (running) {
            budget.setTo(groupState.metadataBytes());
        }
    }

    @Override
    public boolean isStored() {
        return !groupState.isBlank();
    }

    @Override
    public List<CoordinatorRecord> deletion() {
        return records.deletion();
    }

    @Override
    public boolean isEmpty() {
        return groupState.profiles().isEmpty();
    }

    @Override
    public Optional<Set<String>> subscribedTopics() {
        return Optional.of(targetBuilder.subscribedTopics(context.topics()));
    }

    @Override
    public GroupSummary summary() {
        return new GroupSummary(
                context.id(),
                GroupSummary.Kind.CONSUMER,
                "consumer",
                state(),
                groupState.profiles().size());
    }

    @Override
    public List<MemberSummary> members() {
        Map<TopicId, TopicImage> topics = new HashMap<>();
        context.topics().values().forEach(topic -> topics.put(topic.id(), topic));
        return describe().members().stream()
                .map(member -> new MemberSummary(
                        member.id(),
                        member.metadata().clientId(),
                        member.metadata().host(),
                        member.assigned().stream()
                                .flatMap(id -> Stream.ofNullable(topics.get(id.topic()))
                                        .map(topic -> topic.partitionName(id.partition())))
                                .toList()))
                .toList();
    }

    /** Restarts every member's timeouts in full, so that a change of coordinator causes no rebalance. */
    @Override
    public void start() {
        running = true;
        budget.setTo(groupState.metadataBytes());
        for (String member : groupState.profiles().keySet()) {
            renewSession(member);
            watchRevocation(member);
        }
    }

    @Override
    public void stop(ApiException reason) {
        running = false;
        budget.setTo(0);
        sessions.cancelAll();
        revocations.cancelAll();
        classicMembers.stop();
        // A group that is deleted with members has become a classic group, which the caller may convert by joining
        // again.
        held.failAll(
                reason.code() == ErrorCode.UNKNOWN_GROUP
                        ? GroupCoordinatorShard.unknownMember(context.id(), "")
                        : reason);
    }

    @Override
    public void onTopicsChanged() {
        advanceHeld();
    }

    void heartbeat(ConsumerGroupHeartbeat request, Reply<ConsumerGroupHeartbeat.Answer> reply) {
        String member = request.memberId();
        heartbeats.check(member, request.serial());
        List<CoordinatorRecord> admitted = admission.admit(request);
        held.release(member);
        context.append(admitted);
        classicMembers.forget(member);
        heartbeats.onTaken(member, request.serial());
        commits.assumeIfUnknown(member, request.serial());
        renewSession(member);
        retarget();

        CurrentAssignment before = groupState.currentAssignmentOf(member);
        CurrentAssignment after =
                before.toward(groupState.targetOf(member), request.epoch(), request.owned(), groupState::isFree);
        boolean moved = !after.equals(before);
        if (moved) {
            context.append(List.of(records.currentAssignment(member, after)));
            watchRevocation(member);
        }
        acknowledged.onHeartbeat(request, after);
        Set<TopicIdPartition> assigned = after.assigned().keySet();
        if (request.mayWait() && after.epoch() == request.epoch() && assigned.equals(request.owned())) {
            held.hold(member, policyOf(member).heartbeatIntervalMs(), reply);
        } else {
            boolean mayHaveMissedOne =
                    request.epoch() != before.epoch() || request.joins() || !acknowledged.knowsItsAssignment(member);
            reply.ok(new ConsumerGroupHeartbeat.Answer(
                    after.epoch(),
                    assigned,
                    mayHaveMissedOne || !after.assigned().equals(before.assigned())));
        }
        advanceHeldIfChanged();
    }

    private void upgrade(ClassicGroup classic, ConsumerGroupHeartbeat request) {
        migration.upgrade(classic, request.update().instanceId());
        groupState.profiles().keySet().forEach(this::renewSession);
    }

    void advanceHeldIfChanged() {
        if (groupState.takeAssignmentsChanged()) {
            advanceHeld();
        }
    }

    /** Reconciles the members whose heartbeats are held. The others are reconciled at their next heartbeat. */
    private void advanceHeld() {
        if (held.isEmpty()) {
            return;
        }
        try {
            retarget();
            List<String> moved = new ArrayList<>();
            List<CoordinatorRecord> changes = new ArrayList<>();
            for (String member : held.members()) {
                // Target assignments are disjoint, so no two of these steps take the same partition.
                CurrentAssignment before = groupState.currentAssignmentOf(member);
                CurrentAssignment after = before.toward(
                        groupState.targetOf(member),
                        before.epoch(),
                        before.assigned().keySet(),
                        groupState::isFree);
                if (!after.equals(before)) {
                    moved.add(member);
                    changes.add(records.currentAssignment(member, after));
                }
            }
            try {
                appendInPieces(changes);
            } finally {
                moved.forEach(this::watchRevocation);
            }
            moved.forEach(held::release);
        } catch (ApiException refused) {
            held.failAll(refused);
        }
    }

    void retarget() {
        appendInPieces(targetBuilder.plan(context.topics(), context.nowMs()));
    }

    /** Appends in several batches, since a large group's records do not fit in one. */
    private void appendInPieces(List<CoordinatorRecord> changes) {
        CoordinatorRecord.inPieces(changes).forEach(context::append);
    }

    void renewSession(String member) {
        ClassicMemberDetails classic = groupState.metadataOf(member).classic();
        int timeoutMs = classic == null ? policyOf(member).sessionTimeoutMs() : classic.sessionTimeoutMs();
        sessions.set(member, timeoutMs, () -> fenceMember(member, "was silent for " + timeoutMs + " ms"));
    }

    private ConsumerPolicy policyOf(String member) {
        return policy.overriddenBy(context.settings())
                .withSessionTimeout(groupState.metadataOf(member).sessionTimeoutMs());
    }

    /** Resets the revocation timeout. An assignment is fixed during a revocation, so a change ends or begins one. */
    private void watchRevocation(String member) {
        if (groupState.currentAssignmentOf(member).isRevoking()
                && !groupState.metadataOf(member).isClassic()) {
            int timeoutMs = groupState.metadataOf(member).rebalanceTimeoutMs();
            revocations.set(
                    member,
                    timeoutMs,
                    () -> fenceMember(member, "did not give up partitions within " + timeoutMs + " ms"));
        } else {
            revocations.cancel(member);
        }
    }

    void fenceMember(String member, String why) {
        // A static member may have been replaced by now, and its replacement has a timer of its own.
        if (groupState.profiles().containsKey(member)) {
            remove(member);
            LOG.info("Removed member {} of group {}, which {}", member, context.id(), why);
        }
        forget(member);
    }

    private void remove(String member) {
        if (migration.downgradeWithout(member)) {
            return;
        }
        context.append(admission.removalOf(member));
        forget(member);
        held.fail(member, GroupCoordinatorShard.unknownMember(context.id(), member));
        advanceHeld();
    }

    private void forget(String member) {
        classicMembers.forget(member);
        sessions.cancel(member);
        revocations.cancel(member);
        heartbeats.forget(member);
        commits.forget(member);
        acknowledged.forget(member);
    }

    private GroupSummary.State state() {
        if (isEmpty()) {
            return GroupSummary.State.EMPTY;
        }
        if (!groupState.hasTargets()) {
            return GroupSummary.State.ASSIGNING;
        }
        return groupState.profiles().keySet().stream()
                        .allMatch(
                                member -> groupState.currentAssignmentOf(member).hasReached(groupState.epoch()))
                ? GroupSummary.State.STABLE
                : GroupSummary.State.RECONCILING;
    }
}
