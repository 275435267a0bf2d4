package io.tideline.coordinator.group.consumer;

import static io.tideline.coordinator.group.GroupAssertions.assertFailsFor;
import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tideline.coordinator.group.GroupException;
import io.tideline.coordinator.group.GroupSummary.State;
import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConsumerGroupTest {
    private final Stage stage = new Stage();
    private final Actor a = new Actor(stage, "a");
    private final Actor b = new Actor(stage, "b");
    private final Actor c = new Actor(stage, "c");

    @BeforeEach
    void createTopic() {
        stage.setTopic("orders", 4);
    }

    @Test
    void aPartitionMovesOnlyOnceItsOwnerHasLetGo() {
        a.beat();
        assertThat(b.beat().partitions()).isEmpty();
        assertThat(a.beat().partitions()).containsExactly(0, 1);
        assertThat(b.beat().partitions()).isEmpty();
        assertThat(stage.group.summary().state()).isEqualTo(State.RECONCILING);

        a.beat();

        assertThat(b.beat().partitions()).containsExactly(2, 3);
        assertThat(stage.group.summary().state()).isEqualTo(State.STABLE);
    }

    @Test
    void g2CommitsCountForAsLongAsThePartitionIsTheMembers() {
        int first = a.beat().epoch;
        b.beat();
        a.beat().commit(first, 3);

        a.beat().commit(first, 0);

        assertFailsWith(ErrorCode.STALE_MEMBER_EPOCH, () -> a.commit(first, 3));
        assertFailsWith(ErrorCode.STALE_MEMBER_EPOCH, () -> a.commit(a.epoch + 1, 0));
        stage.group.leave("b", null);
        assertThat(a.beat().partitions()).contains(3);
        assertFailsWith(ErrorCode.STALE_MEMBER_EPOCH, () -> a.commit(first, 3));
        assertFailsWith(ErrorCode.UNKNOWN_MEMBER, () -> b.commit(b.epoch, 3));
    }

    @Test
    void g2HoldsBetweenTwoRevocationsInARow() {
        stage.setTopic("orders", 6);
        int first = a.beat().epoch;
        b.beat();
        a.beat();
        c.beat();

        assertThat(a.beat().partitions()).containsExactly(0, 1);

        a.commit(first, 2);
        assertFailsWith(ErrorCode.STALE_MEMBER_EPOCH, () -> a.commit(first, 5));
    }

    @Test
    void aMemberSurvivesAnyNumberOfLostAnswers() {
        a.beat();
        for (int more = 5; more < 8; more++) {
            stage.setTopic("orders", more);
            a.beatAndIgnore();
        }

        assertThat(a.beat().partitions()).hasSize(7);
    }

    /** The answers go to attempts that the member gave up on long ago, so it does not know that it missed any. */
    @Test
    void anAssignmentIsNewsUntilTheMemberReportsIt() {
        a.beat();
        b.beat();
        a.beat().beat();

        b.beatAndIgnore();
        b.beatBriefly();
        assertThat(b.partitions()).containsExactly(2, 3);
        assertThat(b.beat().beatBriefly()).isFalse();

        stage.setTopic("orders", 6);
        settle(a, b);
        c.beat();
        b.beatAndIgnore();
        stage.failOver();
        b.beatBriefly();
        assertThat(b.partitions()).hasSize(2);
    }

    @Test
    void aMemberThatClaimsWhatItHasLostIsFenced() {
        a.beat();
        Actor echo = new Actor(stage, "a");
        echo.serial = 100;
        echo.epoch = a.epoch;
        echo.owned = a.owned;
        settle(b, a);
        assertFailsWith(ErrorCode.FENCED_MEMBER, echo::beat);

        echo.epoch = a.epoch + 1;
        assertFailsWith(ErrorCode.FENCED_MEMBER, echo::beat);
    }

    @Test
    void aHeartbeatThatWasOvertakenFreesNothing() {
        a.beat();
        Actor late = b.beat().heldBack();
        a.beat().beat();
        assertThat(b.beat().partitions()).containsExactly(2, 3);
        assertThat(b.epoch).isEqualTo(late.epoch);
        stage.group.leave("a", null);
        b.topics = List.of();
        b.beatAndIgnore();
        late.topics = List.of();

        Throwable refusal = catchThrowable(late::beat);

        assertThat(c.beat().owned).noneMatch(b.owned::contains);
        assertThat(refusal).hasMessageContaining("came after");
    }

    @Test
    void aJoinThatWasOvertakenFreesNothing() {
        Actor late = a.heldBack();
        a.beat();
        b.beat();

        Throwable refusal = catchThrowable(late::beat);

        assertThat(b.beat().owned).noneMatch(a.owned::contains);
        assertThat(refusal).hasMessageContaining("came after");
    }

    @Test
    void aCommitThatWasOvertakenIsRefusedButOneThatCrossedAHeartbeatIsNot() {
        Actor overtaken = a.beat().heldBack();
        Actor crossing = a.heldBack();
        a.beat();

        crossing.commit(a.epoch, 0);

        assertFailsWith(ErrorCode.STALE_MEMBER_EPOCH, () -> overtaken.commit(a.epoch, 0));
    }

    @Test
    void aNewCoordinatorRefusesACommitFromBeforeTheFirstHeartbeatThatItHears() {
        Actor late = a.beat().heldBack();
        a.commit(a.epoch, 0);
        stage.failOver();
        a.beat();

        assertFailsWith(ErrorCode.STALE_MEMBER_EPOCH, () -> late.commit(a.epoch, 0));
        a.commit(a.epoch, 0);
    }

    @Test
    void aHeldHeartbeatAndTheNextFitInOneSession() {
        var policy = ConsumerPolicy.of(6_000, 5_000, 1);

        assertThat(2 * policy.heartbeatIntervalMs()).isLessThan(policy.sessionTimeoutMs());
    }

    @Test
    void aGroupsOwnSessionTimeoutReplacesTheBrokers() {
        stage.groupSettings.put("consumer.session.timeout.ms", Long.toString(2 * Stage.SESSION_MS));
        settle(a, b);
        stage.runFor(2 * Stage.SESSION_MS - 1);
        assertThat(a.beat().partitions()).hasSize(2);

        stage.runFor(1);

        assertThat(a.beat().partitions()).hasSize(4);
    }

    @ParameterizedTest
    @ValueSource(ints = {Stage.SESSION_MS / 2, 2 * Stage.SESSION_MS})
    void aMembersOwnSessionTimeoutHoldsAlsoAfterAFailover(int timeoutMs) {
        a.sessionTimeoutMs = 3 * Stage.SESSION_MS;
        b.sessionTimeoutMs = timeoutMs;
        settle(a, b);
        stage.failOver();
        stage.runFor(timeoutMs - 1);
        assertThat(a.beat().partitions()).hasSize(2);

        stage.runFor(1);

        assertThat(a.beat().partitions()).hasSize(4);
    }

    @Test
    void aSilentMemberIsRemoved() {
        settle(a, b);
        stage.runFor(Stage.SESSION_MS - 1);
        assertThat(a.beat().partitions()).hasSize(2);

        stage.runFor(1);

        assertThat(a.beat().partitions()).hasSize(4);
        assertFailsWith(ErrorCode.UNKNOWN_MEMBER, b::beat);
    }

    @Test
    void aMemberThatClingsIsRemovedEvenAcrossAFailover() {
        a.beat();
        b.beat();
        a.beatAndIgnore();
        stage.failOver();
        stage.runFor(Actor.REBALANCE_TIMEOUT_MS - 1);
        a.beatAndIgnore();

        stage.runFor(1);

        assertThat(b.beat().partitions()).hasSize(4);
    }

    @Test
    void aStaticMemberRestartsUnnoticed() {
        a.instanceId = "left";
        c.instanceId = "left";
        settle(a, b);
        assertFailsFor(GroupException.Reason.UNRELEASED_INSTANCE, c::beat);
        b.await();

        stage.group.leaveTemporarily("a", "left");
        stage.failOverWith(compacted(new Random(1), 1));
        b.await();

        assertThat(c.beat().owned).isEqualTo(a.owned);
        assertThat(c.epoch).isEqualTo(a.epoch);
        assertThat(b.isHeld).isTrue();
        assertFailsFor(GroupException.Reason.FENCED_INSTANCE, a::beat);
    }

    @Test
    void aStaticMemberThatStaysAwayLosesItsPartitions() {
        a.instanceId = "left";
        settle(a, b);
        stage.group.leaveTemporarily("a", "left");
        stage.runFor(Stage.SESSION_MS - 1);
        assertThat(b.beat().partitions()).hasSize(2);

        stage.runFor(1);

        assertThat(b.beat().partitions()).hasSize(4);
    }

    @Test
    void aNewcomerToTenHasItsShareAfterThreeCallsAndNoWait() {
        stage.setTopic("orders", 11);
        Actor[] ten =
                IntStream.range(0, 10).mapToObj(i -> new Actor(stage, "m" + i)).toArray(Actor[]::new);
        settle(ten);
        List.of(ten).forEach(Actor::await);

        a.await();
        a.await();
        assertThat(ten).allMatch(member -> !member.isHeld && member.owned.size() == 1);
        assertThat(a.isHeld).isTrue();
        List.of(ten).forEach(Actor::await);

        assertThat(a.partitions()).hasSize(1);
    }

    @Test
    void everyHeldHeartbeatEndsAndLeavesNothingBehind() {
        a.beat().await();
        stage.runFor(Stage.INTERVAL_MS);
        assertThat(a.isHeld).isFalse();

        a.await();
        a.beatAndIgnore();
        assertThat(a.isHeld).isFalse();

        a.await();
        stage.failOver();
        assertThat(a.heldCallFailure.code()).isEqualTo(ErrorCode.NOT_COORDINATOR);

        a.await();
        stage.group.leave("a", null);
        assertThat(a.heldCallFailure.code()).isEqualTo(ErrorCode.UNKNOWN_MEMBER);
        assertThat(stage.pendingTasks()).isZero();
    }

    @Test
    void membersFollowTopicsThatAppearGrowVanishAndReturn() {
        a.topics = List.of();
        a.pattern = "audit-.*";
        a.beat().await();
        stage.setTopic("my-audit-log", 1);
        assertThat(a.isHeld).isTrue();

        stage.setTopic("audit-eu", 1);
        assertThat(a.partitions()).containsExactly(0);
        a.await();
        stage.setTopic("audit-eu", 2);
        assertThat(a.partitions()).containsExactly(0, 1);
        assertThat(stage.group.subscribedTopics()).contains(Set.of("audit-eu"));

        Set<TopicIdPartition> old = a.owned;
        stage.deleteTopic("audit-eu");
        stage.setTopic("audit-eu", 2);
        assertThat(a.beat().owned).isEmpty();
        assertThat(a.beat().owned).hasSize(2).doesNotContainAnyElementsOf(old);
    }

    @Test
    void theAssignorIsChosenByVote() {
        stage.setTopic("orders", 1);
        stage.setTopic("payments", 1);
        a.topics = List.of("orders", "payments");
        b.topics = a.topics;
        settle(a, b);
        assertThat(List.of(a.owned.size(), b.owned.size())).containsExactly(1, 1);

        b.assignor = Assignor.RANGE;
        settle(a, b);

        assertThat(List.of(a.owned.size(), b.owned.size())).containsExactlyInAnyOrder(0, 2);
    }

    @Test
    void aFailoverCostsNoRebalanceAndAHeartbeatNoWrite() {
        settle(a, b);
        int records = stage.log.size();
        stage.runFor(Stage.SESSION_MS - 1);

        stage.failOver();
        stage.runFor(Stage.SESSION_MS - 1);
        settle(a, b);

        assertThat(stage.log).hasSize(records);
    }

    @Test
    void aLargeGroupRebalancesInSmallBatchesThoughTheLogRefusesSome() {
        List<Actor> crowd = IntStream.range(0, Stage.MAX_SIZE)
                .mapToObj(i -> new Actor(stage, "member-" + i).beat())
                .toList();
        assertFailsWith(ErrorCode.GROUP_FULL, a::beat);
        stage.maxBatchBytes = 70_000;
        stage.setTopic("orders", 30_000);

        stage.appendsLeft = 1;
        assertFailsWith(ErrorCode.UNAVAILABLE, crowd.get(0)::beat);
        stage.appendsLeft = Integer.MAX_VALUE;
        stage.failOver();
        settle(crowd.toArray(Actor[]::new));

        assertThat(crowd).allMatch(member -> member.owned.size() == 50);
    }

    @Test
    void moreThanOneRecordCanHoldWaitsForAnotherMember() {
        stage.setTopic("orders", 60_000);
        assertThat(a.beat().owned.size()).isBetween(49_000, 50_000);

        settle(a, b);

        assertThat(a.owned.size() + b.owned.size()).isEqualTo(60_000);
    }

    @Test
    void anyCompactionOfAnyHistoryReplaysToTheSameGroup() {
        Random random = new Random(1);
        List<Actor> members = new ArrayList<>();
        for (int step = 0; step < 250; step++) {
            int choice = random.nextInt(12);
            if (members.size() < 2 || choice == 0) {
                members.add(new Actor(stage, "m" + step).beat());
            } else if (choice == 1) {
                stage.group.leave(members.remove(random.nextInt(members.size())).id, null);
            } else {
                members.get(random.nextInt(members.size())).beat();
            }
            assertThat(members.stream().flatMap(member -> member.owned.stream()))
                    .doesNotHaveDuplicates();
            ConsumerGroupDescription before = stage.group.describe();

            stage.failOverWith(compacted(random, random.nextDouble()));

            assertThat(stage.group.describe()).isEqualTo(before);
        }
        settle(members.toArray(Actor[]::new));
        assertThat(members.stream().flatMap(member -> member.partitions().stream()))
                .containsExactlyInAnyOrder(0, 1, 2, 3);
    }

    @Test
    void aDeletedGroupLeavesNoRecord() {
        settle(a, b);
        stage.runFor(Stage.SESSION_MS);

        stage.append(stage.group.deletion());

        assertThat(stage.group.isStored()).isFalse();
        assertThat(compacted(new Random(1), 1)).allMatch(change -> change.value() == null);
    }

    /** Without that share of the records which a later one replaces. */
    private List<CoordinatorRecord> compacted(Random random, double share) {
        Set<ByteBuffer> later = new HashSet<>();
        List<CoordinatorRecord> kept = new ArrayList<>();
        for (int i = stage.log.size() - 1; i >= 0; i--) {
            if (later.add(ByteBuffer.wrap(stage.log.get(i).key())) || random.nextDouble() >= share) {
                kept.add(0, stage.log.get(i));
            }
        }
        return kept;
    }

    private void settle(Actor... members) {
        for (int round = 0; round < 4; round++) {
            List.of(members).forEach(Actor::beat);
        }
        assertThat(stage.group.summary().state()).isEqualTo(State.STABLE);
    }
}
