package io.tideline.coordinator.group;

import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.coordinator.group.consumer.ConsumerPolicy;
import io.tideline.coordinator.group.consumer.MigrationPolicy;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class GroupLimitsTest {
    private static final int SESSION_MS = 45_000;
    /** With the rest of a member, just under 1 MiB. */
    private static final List<String> LARGE =
            IntStream.range(0, 32).mapToObj(i -> i + "x".repeat(32_400)).toList();

    private static final List<String> SMALL = List.of("orders");

    private final GroupMemory memory = new GroupMemory(128 << 20);
    private final GroupShardRig rig = new GroupShardRig(ConsumerGroup.protocol(
            new ConsumerPolicy(SESSION_MS, 5_000, 10_000),
            MigrationPolicy.BIDIRECTIONAL,
            new ClassicSettings(0, 1, 60_000, 10),
            memory));

    @Test
    void aFullPartitionServesItsGroupsAndTakesAnotherOnceOneIsDeleted() {
        IntStream.range(0, 20_000).forEach(i -> commit("group" + i));

        assertFull(() -> commit("late"));
        assertFull(() -> join("late", "a", SMALL));
        assertThat(rig.table.exists("late")).isFalse();
        commit("group0");
        join("group0", "a", SMALL);

        rig.table.delete("group1");
        commit("late");
        assertFull(() -> commit("later"));
    }

    @Test
    void aGroupsMembersTakeBoundedMemoryWhetherTheyJoinOrGrow() {
        join("first", "small", SMALL);
        fill("first");

        assertFull(() -> join("first", "late", LARGE));
        assertFull(() -> join("first", "small", LARGE));
        join("first", "member0", LARGE);

        ConsumerGroup.in(rig.table, "first").leave("member0", null);
        join("first", "late", LARGE);
    }

    @Test
    @Tag("full")
    void groupsShareTheBrokersMemoryAndAFailoverNeitherLeaksNorForgetsIt() {
        List.of("first", "second", "third", "fourth").forEach(this::fill);
        rig.failOver();
        join("fifth", "a", LARGE.subList(0, 16));

        assertFull(() -> join("fifth", "b", LARGE));

        rig.runFor(SESSION_MS);
        fill("fifth");
    }

    @Test
    void aCompiledPatternIsCountedOnceForTheMembersThatShareIt() {
        String pattern = "a{900}b{900}";
        join("group", "first", List.of(), pattern);
        rig.failOver();
        assertThat(memory.usedBytes()).isGreaterThan(100_000);
        long others = memory.maxBytes() - memory.usedBytes() - 10_000;
        memory.add(others);

        join("group", "second", List.of(), pattern);
        assertFull(() -> join("group", "third", List.of(), pattern + "c"));

        ConsumerGroup.in(rig.table, "group").leave("first", null);
        assertThat(memory.usedBytes() - others).isGreaterThan(100_000);
        join("group", "second", SMALL);
        assertThat(memory.usedBytes() - others).isLessThan(2_000);
        rig.runFor(SESSION_MS);
        assertThat(memory.usedBytes()).isEqualTo(others);
    }

    @Test
    void withoutMemoryForOffsetsOnlyThoseThatAreStoredCanBeCommitted() {
        commit("early");
        rig.offsetMemory.add(rig.offsetMemory.maxBytes() - rig.offsetMemory.usedBytes());
        rig.failOver();

        assertThatThrownBy(() -> commit("late")).hasMessageContaining("committed_offsets memory budget of 16384 KiB");
        assertThat(rig.table.exists("late")).isFalse();
        commit("early");

        rig.table.delete("early");
        commit("late");
    }

    @Test
    void aLargeGroupLeavesRoomForSmallOnesToBeMadeAndToGrow() {
        IntStream.range(0, 1_001).forEach(i -> rig.createTopic("topic" + i));
        rig.offsetMemory.add(rig.offsetMemory.maxBytes() / 8 * 7 - 289_000);
        IntStream.range(0, 1_000).forEach(i -> commit("large", 1, "topic" + i));
        commit("small", 1, "topic0");
        commit("small", 2, "topic0", "topic1");

        assertThatThrownBy(() -> commit("large", 2, "topic0", "topic1000")).hasMessageContaining("committed_offsets");
        assertThat(offsetOf("large", "topic0")).isEqualTo(1);
        commit("large", 3, "topic0", "topic1");
        assertThat(offsetOf("large", "topic0")).isEqualTo(3);
        assertThat(offsetOf("small", "topic1")).isEqualTo(2);
    }

    @Test
    void offsetsGiveTheirMemoryBackHoweverTheyEnd() {
        commit("group");
        long one = rig.offsetMemory.usedBytes();
        var same = List.of(new OffsetCommit(new PartitionName("orders", 0), 2, ""));
        for (long producer = 1; producer <= 4; producer++) {
            rig.offsets()
                    .commitInTransaction("group", MemberIdentity.OUTSIDER, same, GroupShardRig.producerOf(producer));
            rig.offsets()
                    .commitInTransaction("group", MemberIdentity.OUTSIDER, same, GroupShardRig.producerOf(producer));
        }
        assertThat(rig.offsetMemory.usedBytes()).isGreaterThan(one);

        rig.endTransaction(2, true);
        rig.endTransaction(1, true);
        rig.endTransaction(3, false);
        rig.endTransaction(4, true);
        rig.failOver();

        assertThat(rig.offsetMemory.usedBytes()).isEqualTo(one).isPositive();
        rig.table.delete("group");
        assertThat(rig.offsetMemory.usedBytes()).isZero();
    }

    private void fill(String group) {
        IntStream.range(0, 32).forEach(i -> join(group, "member" + i, LARGE));
    }

    private void join(String group, String member, List<String> topics) {
        join(group, member, topics, "");
    }

    private void join(String group, String member, List<String> topics, String pattern) {
        var update = new ConsumerGroupHeartbeat.Update(null, null, "client", "/host", topics, pattern, 10_000, null, 0);
        rig.join(group, member, update);
    }

    private void commit(String group) {
        commit(group, 1, "orders");
    }

    private void commit(String group, long offset, String... topics) {
        List<OffsetCommit> commits = Stream.of(topics)
                .map(topic -> new OffsetCommit(new PartitionName(topic, 0), offset, ""))
                .toList();
        rig.offsets().commit(group, MemberIdentity.OUTSIDER, commits);
    }

    private long offsetOf(String group, String topic) {
        return rig.offsets()
                .fetch(group, MemberIdentity.OUTSIDER, Optional.empty())
                .offsets()
                .get(new PartitionName(topic, 0))
                .offset();
    }

    private static void assertFull(ThrowingCallable request) {
        assertFailsWith(ErrorCode.GROUP_FULL, request);
    }
}
