package io.tideline.coordinator.group;

import static io.tideline.coordinator.group.GroupAssertions.assertFailsFor;
import static io.tideline.coordinator.group.MigratingConsumer.GROUP;
import static io.tideline.coordinator.group.MigratingConsumer.PARTITIONS;
import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.GroupException.Reason;
import io.tideline.coordinator.group.GroupSummary.Kind;
import io.tideline.coordinator.group.GroupSummary.State;
import io.tideline.coordinator.group.MigratingConsumer.Classic;
import io.tideline.coordinator.group.MigratingConsumer.Modern;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerPolicy;
import io.tideline.coordinator.group.consumer.MigrationPolicy;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GroupMigrationTest {
    private final GroupMemory memory = new GroupMemory(128 << 20);
    private final List<MigratingConsumer> members = new ArrayList<>();
    private GroupShardRig rig = rigWith(MigrationPolicy.BIDIRECTIONAL);

    @ParameterizedTest
    @CsvSource({
        "0, false, false",
        "1, true, false",
        "2, true, true",
        "3, false, true",
        "3, true, false",
        "9, true, false"
    })
    void aGroupRollsToTheConsumerProtocolAndBack(int version, boolean cooperative, boolean isStatic) {
        for (Kind kind : List.of(Kind.CLASSIC, Kind.CONSUMER, Kind.CLASSIC)) {
            for (int i = 0; i < 3; i++) {
                if (members.size() == 3) {
                    members.remove(0).leave();
                }
                String instanceId = isStatic ? "instance" + i : null;
                if (kind == Kind.CLASSIC) {
                    add(new Classic(rig, instanceId, cooperative)).version = version;
                } else {
                    add(new Modern(rig, "modern" + i, instanceId));
                }
                settle();
                rig.compact();
                rig.failOver();
                members.forEach(member -> member.commit(member.owned));
            }
            assertThat(summary().kind()).isEqualTo(kind);
        }
        assertThat(members).allMatch(member -> ((Classic) member).losses == 0);
    }

    @Test
    void noOrderOfRequestsAndFailoversGivesAPartitionTwoOwners() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            rig = rigWith(MigrationPolicy.BIDIRECTIONAL);
            members.clear();
            add(new Classic(rig, null, true));
            for (int turn = 0; turn < 150; turn++) {
                int choice = random.nextInt(25);
                MigratingConsumer member = members.get(random.nextInt(members.size()));
                if (choice == 0 && members.size() < 3) {
                    add(new Classic(rig, null, random.nextBoolean()));
                } else if (choice == 1 && members.size() < 3) {
                    add(new Modern(rig, "modern" + turn, null)).step();
                } else if (choice == 2 && members.size() > 1 && !member.owned.isEmpty()) {
                    members.remove(member);
                    ClassicProtocol.leave(rig.table, GROUP, List.of(member.caller()));
                } else if (choice == 3) {
                    rig.compact();
                    rig.failOver();
                } else {
                    member.step();
                }
                assertThat(allOwned()).as("seed %d", seed).doesNotHaveDuplicates();
            }
            settle();
        }
    }

    @Test
    void anUpgradeLeavesACooperativeMemberWhatItClaimsInARebalance() {
        Classic old = settled(new Classic(rig, null, true));
        old.join();
        assertThat(summary().state()).isEqualTo(State.COMPLETING_REBALANCE);

        Modern modern = add(new Modern(rig, "modern", null));
        modern.step();

        assertThat(modern.owned).isEmpty();
        old.commit(PARTITIONS);
        settle();
        assertThat(old.losses).isZero();
    }

    @Test
    void aStaticMemberChangesProtocolWithoutARebalance() {
        Classic staying = settled(new Classic(rig, "staying", false));
        Classic restarting = settled(new Classic(rig, "restarting", false));

        Modern successor = new Modern(rig, "modern", "restarting");
        successor.step();

        assertThat(successor.owned).isEqualTo(restarting.owned);
        assertThat(summary().state()).isEqualTo(State.STABLE);
        staying.heartbeat();
        assertFailsFor(Reason.FENCED_INSTANCE, restarting::heartbeat);
        assertFailsWith(ErrorCode.UNKNOWN_MEMBER, () -> restarting.commit(restarting.owned));
    }

    @Test
    void aCommitOfAnEarlierGenerationIsRefusedForAPartitionThatHasMoved() {
        Classic old = settled(new Classic(rig, null, true));
        int before = old.epoch;
        Modern modern = settled(new Modern(rig, "modern", null));

        old.epoch = before;

        assertFailsFor(Reason.ILLEGAL_GENERATION, () -> old.commit(modern.owned));
        assertFailsFor(Reason.ILLEGAL_GENERATION, old::heartbeat);
        old.commit(old.owned);
    }

    @Test
    void aSilentClassicMemberIsRemovedAfterItsOwnSessionTimeoutAndCannotComeBackUnderItsId() {
        Classic silent = settled(new Classic(rig, null, true));
        Modern modern = settled(new Modern(rig, "modern", null));
        rig.failOver();

        rig.runFor(MigratingConsumer.SESSION_MS);
        modern.step();

        assertThat(modern.owned).isEqualTo(PARTITIONS);
        assertFailsWith(ErrorCode.UNKNOWN_MEMBER, () -> silent.commit(silent.owned));
        assertFailsWith(ErrorCode.UNKNOWN_MEMBER, silent::join);
    }

    @Test
    void aClassicMemberThatHeartbeatsButDoesNotRejoinIsRemoved() {
        Classic stuck = settled(new Classic(rig, null, false));
        Modern modern = new Modern(rig, "modern", null);

        for (int passed = 0; passed < MigratingConsumer.REBALANCE_MS; passed += 5_000) {
            modern.step();
            assertFailsFor(Reason.REBALANCE_IN_PROGRESS, stuck::heartbeat);
            rig.runFor(5_000);
        }
        modern.step();

        assertThat(modern.owned).isEqualTo(PARTITIONS);
    }

    @Test
    void aMemberThatMissedThePartitionsItWaitedForIsToldToRejoin() {
        Modern modern = settled(new Modern(rig, "modern", null));
        Classic waiting = add(new Classic(rig, null, false));
        for (int i = 0; i < 4; i++) {
            waiting.step();
        }
        modern.step();
        modern.step();

        waiting.join();
        waiting.phase = Classic.Phase.STABLE;
        rig.failOver();

        settle();
    }

    @Test
    void aDowngradeRebalancesEvenAfterAFailover() {
        Classic staying = settled(new Classic(rig, null, true));
        Modern last = settled(new Modern(rig, "modern", null));

        members.remove(last);
        last.leave();
        rig.failOver();

        assertThat(summary())
                .isEqualTo(new GroupSummary(GROUP, Kind.CLASSIC, "consumer", State.PREPARING_REBALANCE, 1));
        staying.commit(staying.owned);
        assertFailsWith(ErrorCode.UNKNOWN_MEMBER, () -> last.commit(last.owned));
        assertFailsWith(ErrorCode.UNKNOWN_MEMBER, last::step);
        settle();
    }

    @Test
    void aDowngradeWaitsForAMemberThatIsBehind() {
        Classic behind = settled(new Classic(rig, null, true));
        Modern visitor = new Modern(rig, "modern", null);
        visitor.step();

        visitor.leave();

        assertThat(summary().kind()).isEqualTo(Kind.CONSUMER);
        behind.commit(PARTITIONS);
        settle();
        assertThat(summary().kind()).isEqualTo(Kind.CLASSIC);
        assertThat(behind.losses).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "BIDIRECTIONAL, true, CLASSIC",
        "UPGRADE, true, CONSUMER",
        "DOWNGRADE, false, CLASSIC",
        "DISABLED, false,"
    })
    void thePolicyDecidesTheDirections(MigrationPolicy policy, boolean upgrades, Kind afterLastModern) {
        rig = rigWith(policy);
        settled(new Classic(rig, null, false));
        if (upgrades) {
            settled(new Modern(rig, "first", null));
        } else {
            assertFailsFor(Reason.NOT_UPGRADABLE, new Modern(rig, "first", null)::step);
        }

        rig = rigWith(policy);
        members.clear();
        settled(new Modern(rig, "second", null));
        if (afterLastModern == null) {
            assertFailsWith(ErrorCode.GROUP_PROTOCOL_MISMATCH, new Classic(rig, null, false)::join);
        } else {
            settled(new Classic(rig, null, false));
            members.remove(0).leave();
            settle();
            assertThat(summary().kind()).isEqualTo(afterLastModern);
        }
    }

    @Test
    void protocolsDoNotMixBelowFeatureLevelTwo() {
        rig.level = FeatureLevel.V1;
        rig.failOver();
        settled(new Classic(rig, null, false));
        assertFailsWith(ErrorCode.GROUP_PROTOCOL_MISMATCH, new Modern(rig, "modern", null)::step);

        members.remove(0).leave();
        settled(new Modern(rig, "modern", null));
        assertFailsWith(ErrorCode.GROUP_PROTOCOL_MISMATCH, new Classic(rig, null, false)::join);
    }

    @ParameterizedTest
    @CsvSource({"connect, '', '', false", "consumer, state, tasks, false", "consumer, sticky, sticky, true"})
    void onlyConsumersWhoseAssignorAddsNoDataAreUpgraded(
            String type, String subscribed, String assigned, boolean upgrades) {
        Classic classic = new Classic(rig, null, false);
        classic.protocolType = type;
        classic.subscriptionData = subscribed;
        classic.assignmentData = assigned;
        settled(classic);

        if (upgrades) {
            settled(new Modern(rig, "modern", null));
        } else {
            assertFailsFor(Reason.NOT_UPGRADABLE, new Modern(rig, "modern", null)::step);
            classic.heartbeat();
        }
    }

    @Test
    void classicMembersNeedAnAssignorInCommon() {
        settled(new Modern(rig, "modern", null));
        settled(new Classic(rig, null, false));
        Classic stranger = new Classic(rig, null, false);
        stranger.assignor = "other";

        assertFailsWith(ErrorCode.GROUP_PROTOCOL_MISMATCH, stranger::join);

        Classic only = (Classic) members.get(1);
        only.assignor = "other";
        only.join();
        stranger.phase = Classic.Phase.JOIN;
        settled(stranger);
    }

    @Test
    void aConversionThatTheLogRefusesChangesNothing() {
        Classic classic = settled(new Classic(rig, null, false));
        rig.refusing = true;
        assertFailsWith(ErrorCode.UNAVAILABLE, new Modern(rig, "modern", null)::step);
        rig.refusing = false;
        rig.maxBatchBytes = 100;
        assertFailsFor(Reason.NOT_UPGRADABLE, new Modern(rig, "modern", null)::step);

        classic.heartbeat();
        assertThat(summary()).isEqualTo(new GroupSummary(GROUP, Kind.CLASSIC, "consumer", State.STABLE, 1));
    }

    @Test
    void anUpgradeWithoutMemoryForTheMembersChangesNothing() {
        Classic classic = settled(new Classic(rig, null, false));
        memory.add(memory.maxBytes() - memory.usedBytes());

        assertFailsWith(ErrorCode.GROUP_FULL, new Modern(rig, "modern", null)::step);

        assertThat(summary()).isEqualTo(new GroupSummary(GROUP, Kind.CLASSIC, "consumer", State.STABLE, 1));
        classic.heartbeat();
    }

    @Test
    void conversionsGiveTheirMemoryBack() {
        settled(new Classic(rig, null, false));
        settled(new Modern(rig, "modern", null));
        new Classic(rig, null, false).join();

        members.remove(1).leave();
        members.remove(0).leave();

        assertThat(memory.usedBytes()).isZero();
    }

    private GroupShardRig rigWith(MigrationPolicy policy) {
        var classic = new ClassicSettings(0, 1, 60_000, 10);
        return new GroupShardRig(
                ClassicProtocol.protocol(classic, memory),
                ConsumerGroup.protocol(new ConsumerPolicy(45_000, 5_000, 10), policy, classic, memory));
    }

    private <M extends MigratingConsumer> M add(M member) {
        members.add(member);
        return member;
    }

    private <M extends MigratingConsumer> M settled(M member) {
        add(member);
        settle();
        return member;
    }

    /** Runs the members for longer than a session lasts, and checks at each step that no partition has two owners. */
    private void settle() {
        for (int round = 0; round < 30; round++) {
            for (MigratingConsumer member : members) {
                member.step();
                assertThat(allOwned()).doesNotHaveDuplicates();
            }
            rig.runFor(1_000);
        }
        assertThat(allOwned()).containsExactlyInAnyOrderElementsOf(PARTITIONS);
        assertThat(members).noneMatch(member -> member.owned.isEmpty());
        assertThat(summary().state()).isEqualTo(State.STABLE);
    }

    private List<PartitionName> allOwned() {
        return members.stream().flatMap(member -> member.owned.stream()).toList();
    }

    private GroupSummary summary() {
        return rig.table.exists(GROUP) ? rig.table.describe(GROUP).summary() : GroupSummary.ofOffsetsOnly(GROUP);
    }
}
