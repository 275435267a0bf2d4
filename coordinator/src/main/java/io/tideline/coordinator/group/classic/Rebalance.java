package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.group.GroupContext;
import io.tideline.coordinator.group.GroupFailure;
import io.tideline.coordinator.group.GroupSummary.State;
import io.tideline.coordinator.group.GroupTable;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Loop;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state machine that rebalances a classic group from one generation to the next. In {@code PREPARING_REBALANCE} the
 * members join; in {@code COMPLETING_REBALANCE} they wait for their leader to assign. Each step has a deadline, which
 * removes whoever holds it up, so every waiting request gets a response.
 */
final class Rebalance {
    private static final Logger LOG = LoggerFactory.getLogger(Rebalance.class);
    private static final long RETRY_MS = 500;

    private final GroupContext context;
    private final Roster roster;
    private final long initialDelayMs;

    private State state = State.EMPTY;
    private Generation generation = Generation.NONE;
    private Loop.Timer deadline = () -> {};
    /** Whether the initial rebalance delay (KIP-134) is running: a group's first members tend to come together. */
    private boolean inInitialDelay;

    Rebalance(GroupContext context, Roster roster, long initialDelayMs) {
        this.context = context;
        this.roster = roster;
        this.initialDelayMs = initialDelayMs;
    }

    State state() {
        return state;
    }

    Generation generation() {
        return generation;
    }

    Snapshot snapshot() {
        return new Snapshot(
                generation,
                roster.members().stream()
                        .map(member -> member.stateUnder(generation.protocol()))
                        .toList());
    }

    Failure inProgress() {
        return new GroupFailure(
                GroupFailure.Reason.REBALANCE_IN_PROGRESS, "Group '%s' is rebalancing.".formatted(context.id()));
    }

    /** Restores what the last coordinator stored. Every member gets a whole session timeout to find this one. */
    void resume(Snapshot stored) {
        generation = stored.generation();
        for (MemberState was : stored.members()) {
            var offer = new Offer(Objects.requireNonNull(generation.protocol()), was.metadata());
            var member = new Member(was.id(), was.instanceId(), was.profile(), List.of(offer));
            member.assignment = was.assignment();
            roster.add(member);
            heardFrom(member);
            state = State.STABLE;
        }
    }

    void stop() {
        deadline.cancel();
    }

    /** Sets the group's protocol type, which the first member of an empty group decides. */
    void adopt(String protocolType) {
        generation = new Generation(generation.number(), protocolType, null, null);
    }

    void passLead(Member from, Member to) {
        if (isLeader(from)) {
            generation = generation.ledBy(to.id);
        }
    }

    boolean isLeader(Member member) {
        return member.id.equals(generation.leader());
    }

    Joined admission(Member member) {
        return new Joined.Admitted(
                member.id, generation, isLeader(member) ? snapshot().members() : List.of(), false);
    }

    /** Restarts the member's session timer. It has none while a request waits, as it cannot send heartbeats then. */
    void heardFrom(Member member) {
        member.session.cancel();
        if (!member.isParked()) {
            member.session = context.schedule(
                    member.profile.sessionTimeoutMs(), () -> remove(member, "was silent for its session timeout"));
        }
    }

    void remove(Member member, String reason) {
        drop(member, reason);
        begin();
    }

    /** Starts a rebalance, or sees whether the one under way can go on. */
    void begin() {
        if (state == State.EMPTY && initialDelayMs > 0) {
            inInitialDelay = true;
            state = State.PREPARING_REBALANCE;
            awaitMoreMembers(roster.rebalanceTimeoutMs());
        } else if (state != State.PREPARING_REBALANCE) {
            state = State.PREPARING_REBALANCE;
            for (Member member : roster.members()) {
                if (member.isParked() && !member.isJoining()) {
                    member.refuseParked(inProgress());
                    heardFrom(member);
                }
            }
            setDeadline(roster.rebalanceTimeoutMs(), this::closeJoining);
        }
        proceed();
    }

    void proceed() {
        if (state == State.PREPARING_REBALANCE && (roster.isEmpty() || (!inInitialDelay && roster.haveAllJoined()))) {
            closeJoining();
        }
    }

    /** Stores the leader's assignments. The SyncGroup responses wait until the record is committed. */
    void completeSync(Map<String, ByteBuffer> assignments) {
        roster.members().forEach(member -> member.assignment = assignments.getOrDefault(member.id, Member.NOTHING));
        try {
            store(snapshot());
        } catch (Failure refused) {
            LOG.warn("The assignments of group '{}' could not be stored. {}", context.id(), refused.getMessage());
            for (Member member : roster.members()) {
                member.refuseParked(refused);
                heardFrom(member);
            }
            begin();
            return;
        }
        state = State.STABLE;
        LOG.info(
                "Group '{}' is stable in generation {}, with {} members",
                context.id(),
                generation.number(),
                roster.members().size());
        for (Member member : roster.members()) {
            if (member.isParked()) {
                member.answerSync(generation);
                heardFrom(member);
            }
        }
    }

    void store(Snapshot snapshot) {
        context.append(List.of(snapshot.toChange(context.id(), context.nowMs())));
    }

    private void awaitMoreMembers(long leftMs) {
        int sizeBefore = roster.members().size();
        long waitMs = Math.min(initialDelayMs, leftMs);
        setDeadline(waitMs, () -> {
            if (roster.members().size() > sizeBefore && leftMs > waitMs) {
                awaitMoreMembers(leftMs - waitMs);
            } else {
                closeJoining();
            }
        });
    }

    private void closeJoining() {
        inInitialDelay = false;
        // A static member keeps its place for as long as its session lasts.
        dropAll(member -> !member.isJoining() && member.instanceId == null, "did not join again in time");
        List<Member> joining =
                roster.members().stream().filter(Member::isJoining).toList();
        if (roster.isEmpty()) {
            becomeEmpty();
        } else if (joining.isEmpty()) {
            setDeadline(Math.max(RETRY_MS, roster.rebalanceTimeoutMs()), this::closeJoining);
        } else {
            openGeneration(joining);
        }
    }

    private void openGeneration(List<Member> joining) {
        Member leader = joining.stream().filter(this::isLeader).findAny().orElse(joining.get(0));
        generation =
                new Generation(generation.number() + 1, generation.protocolType(), roster.electProtocol(), leader.id);
        state = State.COMPLETING_REBALANCE;
        roster.members().forEach(member -> {
            member.assignment = Member.NOTHING;
            member.owesSync = true;
        });
        setDeadline(roster.rebalanceTimeoutMs(), () -> {
            if (dropAll(member -> member.owesSync, "did not ask for its assignment in time")) {
                begin();
            }
        });
        for (Member member : joining) {
            member.answerJoin(admission(member));
            heardFrom(member);
        }
    }

    /** The group is not empty until that is stored, because the record's time starts its offsets' retention. */
    private void becomeEmpty() {
        var next = new Generation(generation.number() + 1, generation.protocolType(), null, null);
        try {
            store(new Snapshot(next, List.of()));
        } catch (Failure refused) {
            LOG.debug("Group '{}' cannot be stored as empty yet. {}", context.id(), refused.getMessage());
            setDeadline(RETRY_MS, this::closeJoining);
            return;
        }
        deadline.cancel();
        generation = next;
        state = State.EMPTY;
    }

    private boolean dropAll(Predicate<Member> shouldDrop, String reason) {
        List<Member> dropped = roster.members().stream().filter(shouldDrop).toList();
        dropped.forEach(member -> drop(member, reason));
        return !dropped.isEmpty();
    }

    private void drop(Member member, String reason) {
        LOG.info("Member '{}' is out of group '{}': it {}", member.id, context.id(), reason);
        roster.remove(member, GroupTable.unknownMember(context.id(), member.id));
    }

    private void setDeadline(long delayMs, Runnable task) {
        deadline.cancel();
        deadline = context.schedule(delayMs, task);
    }
}
