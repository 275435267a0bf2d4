package io.tideline.coordinator.group;

import static io.tideline.coordinator.group.ClassicMember.GROUP;
import static io.tideline.coordinator.group.ClassicMember.REBALANCE_MS;
import static io.tideline.coordinator.group.ClassicMember.SESSION_MS;
import static io.tideline.coordinator.group.GroupAssertions.assertFailsFor;
import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.GroupException.Reason;
import io.tideline.coordinator.group.GroupSummary.State;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ClassicGroupTest {
    private static final PartitionName ORDERS = new PartitionName("orders", 0);

    private GroupShardRig rig = rigWithDelay(0);
    private ClassicMember leader;
    private ClassicMember follower;
    private long lastOffset;

    @Test
    void firstRebalanceWaitsWhileMembersKeepComing() {
        rig = rigWithDelay(3_000);
        ClassicMember first = member(null).join();
        rig.runFor(2_000);
        ClassicMember second = member(null).join();
        rig.runFor(3_999);
        assertThat(first.admitted).isNull();

        rig.runFor(1);

        assertThat(first.admitted.members()).hasSize(2);
        assertThat(second.admitted.members()).isEmpty();
        assertThat(second.admitted.generation().number()).isEqualTo(1);
    }

    @Test
    void membersVoteAmongTheAssignorsThatAllOfThemKnow() {
        leader = member(null);
        leader.assignors = List.of("sticky", "range");
        leader.join();
        member(null).join();
        ClassicMember stranger = member(null);
        stranger.assignors = List.of("sticky");

        assertFailsWith(ErrorCode.GROUP_PROTOCOL_MISMATCH, stranger::join);
        assertThat(leader.join().admitted.generation().protocol()).isEqualTo("range");
    }

    /** G2. */
    @Test
    void memberThatPausedAndLostItsPartitionsCannotCommit() {
        formPair(null);
        MemberIdentity before = leader.caller();
        leader.stayFor(SESSION_MS);
        leader.join().sync();

        for (boolean transactional : List.of(false, true)) {
            assertFailsWith(ErrorCode.UNKNOWN_MEMBER, () -> commit(follower.caller(), transactional));
            assertFailsFor(Reason.ILLEGAL_GENERATION, () -> commit(before, transactional));
            assertCommits(leader.caller(), transactional);
        }
        assertFailsWith(ErrorCode.UNKNOWN_MEMBER, () -> commit(MemberIdentity.OUTSIDER, false));
        assertCommits(MemberIdentity.OUTSIDER, true);
    }

    /** G2. */
    @Test
    void memberMayCommitWhileTheGroupWaitsForItButNotBeforeItHasItsAssignment() {
        leader = member(null).join().sync();
        member(null).join();

        assertFailsFor(Reason.REBALANCE_IN_PROGRESS, leader::heartbeat);
        assertCommits(leader.caller(), false);
        leader.join();
        assertFailsFor(Reason.REBALANCE_IN_PROGRESS, () -> commit(leader.caller(), false));
    }

    /** G4. */
    @Test
    void memberThatNeverJoinsAgainIsRemovedAndTheParkedOneIsNot() {
        leader = member(null).join().sync();
        follower = member(null).join();

        leader.stayFor(REBALANCE_MS - 1_000);
        assertThat(follower.admitted).isNull();
        leader.stayFor(1_000);

        assertThat(leader.refusal.code()).isEqualTo(ErrorCode.UNKNOWN_MEMBER);
        assertThat(follower.admitted.members()).hasSize(1);
    }

    /** G4. */
    @Test
    void memberThatVanishesWithItsIdHoldsTheGroupUpForOneSession() {
        leader = member(null).join().sync();
        member(null).ask();
        leader.join();

        rig.runFor(SESSION_MS - 1);
        assertThat(leader.admitted).isNull();
        rig.runFor(1);

        assertThat(leader.admitted.members()).hasSize(1);
    }

    /** G4. */
    @Test
    void leaderThatNeverAssignsIsRemovedAndItsFollowerToldToJoinAgain() {
        leader = member(null).join();
        follower = member(null).join();
        leader.join();
        follower.sync();

        leader.stayFor(REBALANCE_MS);

        assertThat(leader.refusal.code()).isEqualTo(ErrorCode.UNKNOWN_MEMBER);
        assertThat(((GroupException) follower.refusal).reason()).isEqualTo(Reason.REBALANCE_IN_PROGRESS);
        assertThat(follower.join().sync().hasOwnAssignment()).isTrue();
    }

    @Test
    void assignmentThatTheLogRefusesIsToldToNobody() {
        leader = member(null).join();
        follower = member(null).join();
        leader.join();
        rig.refusing = true;

        follower.sync();
        leader.sync();

        assertThat(List.of(leader, follower))
                .allMatch(member -> member.assignment == null && member.refusal.code() == ErrorCode.UNAVAILABLE);
        assertThat(summary().state()).isEqualTo(State.PREPARING_REBALANCE);
    }

    @Test
    void stableGroupPassesThroughAFailoverAndItsSessionsGoOn() {
        formPair(null);
        rig.runFor(SESSION_MS - 1);

        rig.failOver();
        leader.stayFor(SESSION_MS - 1_000);

        assertThat(leader.refusal).isNull();
        assertThat(summary().memberCount()).isEqualTo(2);
        assertThat(leader.sync().hasOwnAssignment()).isTrue();
        leader.stayFor(1_000);
        assertThat(summary().memberCount()).isEqualTo(1);
    }

    @Test
    void staticMemberTakesItsPlaceBackWithoutARebalanceAndFencesItsPast() {
        formPair("b");
        ByteBuffer assignment = follower.assignment;

        ClassicMember again = member("b").join();
        rig.failOver();

        assertThat(again.sync().assignment).isEqualTo(assignment);
        assertThat(summary().state()).isEqualTo(State.STABLE);
        assertFailsFor(Reason.FENCED_INSTANCE, follower::heartbeat);
        assertFailsFor(Reason.FENCED_INSTANCE, () -> commit(follower.caller(), true));
    }

    @Test
    void staticMemberThatStartsDuringARebalanceIsNotFencedByTheNextCoordinator() {
        formPair("b");
        leader.join();
        ClassicMember again = member("b").join();

        rig.failOver();

        assertFailsFor(Reason.ILLEGAL_GENERATION, again::sync);
        assertThat(again.join().sync().assignment).isEqualTo(follower.assignment);
    }

    @Test
    void staticMemberThatComesBackForOtherTopicsStartsARebalance() {
        formPair("b");
        ClassicMember again = member("b");
        again.topic = "refunds";

        again.join();

        assertFailsFor(Reason.REBALANCE_IN_PROGRESS, leader::heartbeat);
    }

    @Test
    void fullGroupRefusesNewcomersButNotItsOwn() {
        formPair("b");
        member("c").join();

        assertFailsWith(ErrorCode.GROUP_FULL, () -> member(null).join());
        member("b").join();
        assertThat(leader.join().admitted.members()).hasSize(3);
    }

    @Test
    @Tag("full")
    void invitationsAreBoundedAndGiveTheirRoomBack() {
        assertFailsWith(
                ErrorCode.GROUP_FULL,
                () -> IntStream.range(0, 20_000).forEach(i -> member(null).ask()));

        rig.runFor(SESSION_MS);

        assertThat(member(null).join().sync().hasOwnAssignment()).isTrue();
    }

    @Test
    void refusedJoinLeavesNoGroupBehind() {
        ClassicMember nameless = member(null);
        nameless.protocolType = "";

        assertFailsWith(ErrorCode.GROUP_PROTOCOL_MISMATCH, nameless::join);
        assertThat(rig.table.list()).isEmpty();
    }

    private void formPair(String followerInstance) {
        leader = member(null).join();
        follower = member(followerInstance).join();
        leader.join();
        follower.sync();
        leader.sync();
        assertThat(List.of(leader, follower)).allMatch(ClassicMember::hasOwnAssignment);
    }

    private ClassicMember member(String instanceId) {
        return new ClassicMember(rig, instanceId);
    }

    private GroupSummary summary() {
        return rig.table.describe(GROUP).summary();
    }

    private void commit(MemberIdentity caller, boolean transactional) {
        List<OffsetCommit> commits = List.of(new OffsetCommit(ORDERS, ++lastOffset, ""));
        if (transactional) {
            rig.offsets().commitInTransaction(GROUP, caller, commits, GroupShardRig.producerOf(1));
            rig.endTransaction(1, true);
        } else {
            rig.offsets().commit(GROUP, caller, commits);
        }
    }

    private void assertCommits(MemberIdentity caller, boolean transactional) {
        commit(caller, transactional);
        FetchedOffsets fetched = rig.offsets().fetch(GROUP, caller, Optional.empty());
        assertThat(fetched.offsets().get(ORDERS).offset()).isEqualTo(lastOffset);
    }

    static GroupShardRig rigWithDelay(long initialDelayMs) {
        return new GroupShardRig(ClassicProtocol.protocol(
                new ClassicSettings(initialDelayMs, 1, SESSION_MS, 3), new GroupMemory(128 << 20)));
    }
}
