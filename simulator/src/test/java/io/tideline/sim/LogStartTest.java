package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.replication.Acks;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LogStartTest extends Story {
    @Test
    void trimIsAnsweredOnlyOnceNoPowerLossCouldUndoIt() {
        orders.produce(Acks.ALL, "secret", "kept");

        assertThat(cluster.resultOf(trim(orders, OptionalLong.of(1)))).isEqualTo(1);
        cluster.brokers().forEach(SimBroker::losePower);
        cluster.brokers().forEach(SimBroker::start);
        cluster.runUntil(orders::isFullyInSync);

        assertThat(List.of(a, b, c))
                .allMatch(broker -> orders.logOn(broker).orElseThrow().startOffset() == 1);
        cluster.assertRefused(orders.fetch(orders.leader(), 0, 0), ErrorCode.OFFSET_OUT_OF_RANGE);
    }

    @Test
    void trimIsNotAnsweredWhileAReplicaThatMissedItMayBeElected() {
        orders.produce(Acks.ALL, "secret", "kept");
        c.stop();
        b.stop();
        cluster.runFor(50);

        var trim = trim(orders, OptionalLong.of(1));
        cluster.runFor(5_000);
        assertThat(trim.isDone()).isFalse();

        b.startAndJoin();
        cluster.resultOf(trim);
        assertThat(orders.logOn(b).orElseThrow().startOffset()).isEqualTo(1);
    }

    @Test
    void trimOnADiskWithNoByteFreeCostsNoReplicaItsPlace() {
        SimPartition needsAll = cluster.createPartition("needs-all", Map.of("min.insync.replicas", "3"), a, b, c);
        needsAll.produce(Acks.ALL, "old", "kept");
        cluster.runFor(5_000);
        a.disk().setCapacity(a.disk().usedBytes());

        var trim = trim(needsAll, OptionalLong.of(1));
        cluster.runFor(5_000);
        a.disk().setCapacity(1 << 30);

        assertThat(cluster.resultOf(trim)).isEqualTo(1);
        assertThat(needsAll.state().version()).isZero();
    }

    @Test
    void trimPastTheWatermarkIsRefused() {
        orders.produce(Acks.ALL, "kept");

        assertThat(cluster.await(trim(orders, OptionalLong.of(2))).failure())
                .hasMessageContaining("Nothing was dropped");
        assertThat(orders.consume()).containsExactly("kept");
    }

    // S8
    @Test
    void followerThatTheLogStartHasPassedBeginsAgainThereEvenInsideABatch() {
        orders.produce(Acks.ALL, "old");
        leaveBehind(c, "missed");
        cluster.resultOf(orders.send(a, Acks.ALL, TestBatches.of("dropped", "kept")));
        cluster.resultOf(trim(orders, OptionalLong.of(3)));

        orders.rejoin(c);
        orders.moveLeaderTo(c);
        orders.produce(Acks.ALL, "new");

        assertThat(orders.logOn(c).orElseThrow().startOffset()).isEqualTo(3);
        assertThat(orders.valuesOn(c)).endsWith("kept", "new").doesNotContain("old", "missed");
    }

    // S8
    @Test
    void logThatWasEmptiedKeepsItsEndOverRestartsAndElections() {
        orders.produce(Acks.ALL, "one");
        leaveBehind(c, "two");
        cluster.resultOf(trim(orders, OptionalLong.empty()));
        orders.rejoin(c);

        List.of(a, b, c).forEach(SimBroker::stop);
        orders.rejoin(c, b, a);
        orders.moveLeaderTo(c);

        assertThat(cluster.resultOf(orders.send(c, Acks.ALL, "three")).baseOffset())
                .isEqualTo(2);
    }

    @Test
    void retentionMovesTheStartOnEveryReplica() {
        SimPartition capped =
                cluster.createPartition("capped", Map.of("segment.bytes", "1024", "retention.bytes", "2048"), a, b, c);
        capped.produce(
                Acks.ALL, IntStream.range(0, 100).mapToObj(i -> "value " + i).toArray(String[]::new));

        cluster.runFor(301_000);

        assertThat(capped.valuesOn(a)).hasSizeBetween(20, 50).endsWith("value 99");
        assertThat(capped.valuesOn(b)).isEqualTo(capped.valuesOn(a));
    }

    private Outcome<Long> trim(SimPartition partition, OptionalLong offset) {
        Outcome<Long> outcome = new Outcome<>();
        partition
                .leader()
                .core()
                .partitions()
                .withLeader(partition.name(), outcome, leader -> leader.trims().trim(offset, outcome));
        return outcome;
    }
}
