package io.tideline.coordinator.group;

import static io.tideline.coordinator.group.ClassicMember.GROUP;
import static io.tideline.coordinator.group.GroupShardRig.CHECK_MS;
import static io.tideline.coordinator.group.GroupShardRig.RETENTION_MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class OffsetManagerTest {
    private static final PartitionName ORDERS = new PartitionName("orders", 0);
    private static final PartitionName REFUNDS = new PartitionName("refunds", 0);

    private final GroupShardRig rig = new GroupShardRig(
            ClassicProtocol.protocol(new ClassicSettings(0, 1, 60_000, 10), new GroupMemory(128 << 20)));

    /** G3. */
    @Test
    void offsetOfAnOpenTransactionIsUnstableAndCountsOnlyIfThatCommits() {
        commit(MemberIdentity.OUTSIDER, ORDERS, 1);
        commitInTransaction(100, 2);
        rig.failOver();
        assertThat(fetch(ORDERS).unstable()).containsExactly(ORDERS);
        assertThat(offsets()).isEqualTo(Map.of(ORDERS, 1L));

        rig.endTransaction(100, false);
        assertThat(fetch(ORDERS).unstable()).isEmpty();
        assertThat(offsets()).isEqualTo(Map.of(ORDERS, 1L));

        commitInTransaction(100, 3);
        rig.endTransaction(100, true);
        assertThat(offsets()).isEqualTo(Map.of(ORDERS, 3L));
    }

    /** G3. Each offset is higher than the last, and 0 stands for a deletion. */
    @Test
    void laterRecordWinsLiveOnReplayAndAfterCompaction() {
        var random = new SplittableRandom(1);
        long next = 1;
        for (int story = 0; story < 300; story++) {
            commit(MemberIdentity.OUTSIDER, ORDERS, next);
            long expected = next++;
            Map<Integer, Long> open = new TreeMap<>();
            long winner = expected;
            for (int step = 0; step < 6 || !open.isEmpty(); step++) {
                int producer = random.nextInt(4);
                if (step >= 6 || (open.containsKey(producer) && random.nextBoolean())) {
                    boolean commits = random.nextBoolean();
                    Long written = open.remove(producer);
                    rig.endTransaction(producer, commits);
                    if (commits && written != null && written > winner) {
                        winner = written;
                        expected = written;
                    }
                } else if (producer > 0) {
                    commitInTransaction(producer, next);
                    open.put(producer, next++);
                } else if (random.nextBoolean() && rig.table.exists(GROUP)) {
                    rig.offsets().delete(GROUP, List.of(ORDERS));
                    winner = next++;
                    expected = 0;
                } else {
                    commit(MemberIdentity.OUTSIDER, ORDERS, next);
                    winner = next++;
                    expected = winner;
                }
            }
            assertThat(offsets().getOrDefault(ORDERS, 0L)).as("live").isEqualTo(expected);
            rig.failOver();
            assertThat(offsets().getOrDefault(ORDERS, 0L)).as("replayed").isEqualTo(expected);
            rig.compact();
            rig.failOver();
            assertThat(offsets().getOrDefault(ORDERS, 0L)).as("compacted").isEqualTo(expected);
        }
    }

    /** G5. */
    @Test
    void offsetsOfSubscribedTopicsLastUntilTheGroupHasBeenEmptyForTheRetention() {
        ClassicMember member = new ClassicMember(rig, null).join().sync();
        commit(member.caller(), ORDERS, 1);
        commit(member.caller(), REFUNDS, 2);

        member.stayFor(2 * RETENTION_MS);
        member.join();
        member.stayFor(2_000);
        member.sync();
        rig.failOver();
        member.stayFor(CHECK_MS);
        assertThat(offsets()).isEqualTo(Map.of(ORDERS, 1L));

        member.leave();
        rig.runFor(RETENTION_MS / 2);
        rig.compact();
        rig.failOver();
        rig.runFor(RETENTION_MS / 2 - 1);
        assertThat(offsets()).containsOnlyKeys(ORDERS);
        rig.runFor(CHECK_MS + 1);
        assertThat(rig.table.list()).isEmpty();
    }

    /** G5. */
    @Test
    void retentionStartsOnlyOnceTheGroupIsStoredAsEmpty() {
        ClassicMember member = new ClassicMember(rig, null).join().sync();
        commit(member.caller(), ORDERS, 1);
        member.stayFor(2 * RETENTION_MS);

        rig.refusing = true;
        member.leave();
        rig.runFor(2 * CHECK_MS);
        rig.refusing = false;
        rig.runFor(2 * CHECK_MS);

        assertThat(offsets()).containsOnlyKeys(ORDERS);
        assertThat(rig.table.describe(GROUP).summary().state()).isEqualTo(GroupSummary.State.EMPTY);
    }

    @Test
    void membersThatAreNotConsumersKeepEveryOffset() {
        ClassicMember worker = new ClassicMember(rig, null);
        worker.protocolType = "connect";
        commit(worker.join().sync().caller(), REFUNDS, 1);

        worker.stayFor(2 * RETENTION_MS);

        assertThat(offsets()).containsOnlyKeys(REFUNDS);
    }

    @Test
    void offsetsWithoutMembersExpireOneByOneButNotUnderATransaction() {
        commit(MemberIdentity.OUTSIDER, ORDERS, 1);
        commitInTransaction(100, 2);
        commit(MemberIdentity.OUTSIDER, REFUNDS, 3);

        rig.runFor(RETENTION_MS + CHECK_MS);

        assertThat(offsets()).isEqualTo(Map.of(ORDERS, 1L));
    }

    @Test
    void oldClientMayChooseItsOwnRetention() {
        var commit = new OffsetCommit(
                ORDERS, Optional.empty(), 1, OptionalInt.empty(), "", OptionalLong.of(3 * RETENTION_MS));
        rig.offsets().commit(GROUP, MemberIdentity.OUTSIDER, List.of(commit));

        rig.failOver();
        rig.runFor(2 * RETENTION_MS);
        assertThat(offsets()).containsOnlyKeys(ORDERS);
        rig.runFor(RETENTION_MS + CHECK_MS);
        assertThat(offsets()).isEmpty();
    }

    @Test
    void topicThatWasCreatedAgainWhileNoCoordinatorRanHasNoOffsets() {
        commit(MemberIdentity.OUTSIDER, ORDERS, 1);

        rig.createTopic("orders");
        rig.refusing = true;
        rig.failOver();
        rig.runFor(5_000);
        assertThat(offsets()).isEmpty();

        rig.refusing = false;
        rig.runFor(1_000);
        assertThat(rig.table.list()).isEmpty();
    }

    @Test
    void commitWithOneBadOffsetStoresNothing() {
        for (OffsetCommit bad : List.of(
                new OffsetCommit(REFUNDS, 1, "x".repeat(11)),
                new OffsetCommit(new PartitionName("refunds", 2), 1, ""))) {
            assertThatThrownBy(() -> rig.offsets()
                            .commit(GROUP, MemberIdentity.OUTSIDER, List.of(new OffsetCommit(ORDERS, 1, ""), bad)))
                    .isInstanceOf(ApiException.class);
        }

        assertThat(rig.table.list()).isEmpty();
    }

    @Test
    void sweepOfManyGroupsLetsOtherTasksRunAndMissesNone() {
        int groups = 2 * GroupCoordinatorShard.SWEEP_SLICE;
        for (int i = 0; i < groups; i++) {
            rig.offsets().commit("group" + i, MemberIdentity.OUTSIDER, List.of(new OffsetCommit(ORDERS, 1, "")));
        }
        rig.createTopic("orders");
        rig.table.onTopicsChanged(true);
        List<Integer> leftMeanwhile = new ArrayList<>();
        rig.execute(() -> leftMeanwhile.add(rig.table.list().size()));

        rig.runFor(0);

        assertThat(leftMeanwhile).containsExactly(groups - GroupCoordinatorShard.SWEEP_SLICE / 2);
        assertThat(rig.table.list()).isEmpty();
    }

    private void commit(MemberIdentity caller, PartitionName partition, long offset) {
        rig.offsets().commit(GROUP, caller, List.of(new OffsetCommit(partition, offset, "")));
    }

    private void commitInTransaction(long producerId, long offset) {
        rig.offsets()
                .commitInTransaction(
                        GROUP,
                        MemberIdentity.OUTSIDER,
                        List.of(new OffsetCommit(ORDERS, offset, "")),
                        GroupShardRig.producerOf(producerId));
    }

    private FetchedOffsets fetch(PartitionName... partitions) {
        return rig.offsets().fetch(GROUP, MemberIdentity.OUTSIDER, Optional.of(List.of(partitions)));
    }

    private Map<PartitionName, Long> offsets() {
        Map<PartitionName, Long> offsets = new HashMap<>();
        fetch(ORDERS, REFUNDS).offsets().forEach((partition, committed) -> offsets.put(partition, committed.offset()));
        return offsets;
    }
}
