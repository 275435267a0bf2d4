package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.Log;
import io.tideline.replication.Acks;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ElectionTest extends Story {
    @Test
    void stoppingLeaderHandsOverWithoutWaitingForATimeout() {
        orders.produce(Acks.ALL, "paid");
        long askedAt = cluster.nowMs();

        a.stop();
        cluster.runUntil(() -> orders.isLedBy(b));
        orders.produce(Acks.ALL, "shipped");

        assertThat(cluster.nowMs() - askedAt).isLessThan(100);
        assertThat(orders.consume()).containsExactly("paid", "shipped");
    }

    @Test
    void stoppingLeaderDoesNotFollowItsSuccessor() {
        orders.produce(Acks.ALL, "paid");
        Log stopping = orders.logOn(a).orElseThrow();

        cluster.runUntil(a.core().handOver()::isDone);
        cluster.runUntil(() -> orders.isLedBy(b));
        orders.produce(Acks.ALL, "shipped");
        cluster.runFor(1_000);

        assertThat(stopping.endOffset()).isEqualTo(1);
    }

    // R8
    @Test
    void lastReplicaInSyncThatLosesItsDataDoesNotLeadAgain() {
        leaveBehind(c, "acked");
        b.stop();
        cluster.runFor(50);
        orders.produce(Acks.LEADER, "only on A");
        assertThat(orders.consume())
                .as("the watermark stands still for acks=1 too")
                .containsExactly("acked");

        a.replaceDisk();
        a.startAndJoin();
        c.startAndJoin();
        cluster.runFor(30_000);
        assertThat(orders.state().leader()).isEmpty();

        orders.rejoin(b);
        assertThat(orders.consume()).containsExactly("acked");
        assertThat(orders.state().uncleanEpoch()).isEmpty();
    }

    // R8
    @Test
    void whenEveryCandidateCrashedTheLongestLogLeadsOnceAllHaveReported() {
        orders.produce(Acks.ALL, "acked");
        List.of(a, b, c).forEach(SimBroker::kill);
        cluster.runFor(10_000);
        a.replaceDisk();

        a.startAndJoin();
        b.startAndJoin();
        cluster.runFor(30_000);
        assertThat(orders.state().leader()).isEmpty();
        assertThat(cluster.await(orders.send(b, Acks.ALL, "early")).failure()).hasMessageContaining("has no leader");

        orders.rejoin(c);
        assertThat(orders.leader()).isNotEqualTo(a);
        assertThat(orders.state().uncleanEpoch()).hasValue(orders.state().leaderEpoch());
        assertThat(orders.valuesOn(a)).containsExactly("acked");
    }

    @Test
    void cleanRestartCannotHideACrashBeforeIt() {
        leaveBehind(c, "acked");
        b.stop();
        a.kill();
        a.cutFromZooKeeper();
        a.start();
        cluster.runFor(100);
        a.stop();

        a.reconnectToZooKeeper();
        a.startAndJoin();
        cluster.runFor(1_000);

        assertThat(orders.state().lastKnownEligible()).containsExactly(a.id());
        assertThat(orders.state().leader()).isEmpty();
    }

    @Test
    void withEveryWriteFlushedPowerLossEverywhereLosesNothing() {
        SimPartition durable = cluster.createPartition("durable", Map.of("flush.messages", "1"), a, b, c);
        durable.produce(Acks.ALL, "one", "two", "three");

        cluster.brokers().forEach(SimBroker::losePower);
        cluster.brokers().forEach(SimBroker::start);
        cluster.runUntil(durable::isFullyInSync);

        assertThat(durable.consume()).containsExactly("one", "two", "three");
    }

    // R10
    @Test
    void consumerAheadOfANewLeadersWatermarkWaitsAndIsNotOutOfRange() {
        orders.produce(Acks.ALL, "read from A");
        b.cutFrom(a);
        b.cutFrom(c);
        orders.moveLeaderTo(b);
        assertThat(orders.logOn(b).orElseThrow().highWatermark()).isZero();

        assertThat(cluster.resultOf(orders.fetch(b, 1, 100))).isEmpty();
        assertThat(endOffsetAt(b).failure().code()).isEqualTo(ErrorCode.OFFSET_NOT_AVAILABLE);

        var waiting = orders.fetch(b, 1, 30_000);
        cluster.network().mendAll();
        cluster.runUntil(orders::isFullyInSync);
        assertThat(endOffsetAt(b).result()).isEqualTo(1);
        cluster.assertRefused(orders.fetch(b, 2, 0), ErrorCode.OFFSET_OUT_OF_RANGE);
        orders.produce(Acks.ALL, "next");
        assertThat(cluster.resultOf(waiting)).containsExactly("next");
    }

    @Test
    void leaderThatMissedItsDepositionCallsNoCommittedOffsetOutOfRange() {
        a.cutFromZooKeeper();
        cluster.runUntil(() -> orders.hasLeaderOtherThan(a));
        orders.produce(Acks.ALL, "one", "two");

        cluster.assertRefused(orders.fetch(a, 1, 0), ErrorCode.NOT_LEADER);
    }

    @Test
    void leadershipReturnsToThePreferredReplica() {
        SimCluster balanced = SimCluster.withBrokers(3, Map.of("auto.leader.rebalance.enable", "true"));
        balanced.createTopic("events", 1, 3, Map.of());
        SimPartition events = balanced.partition("events", 0);
        SimBroker preferred = events.leader();

        preferred.stop();
        assertThat(events.leader()).isNotEqualTo(preferred);
        preferred.startAndJoin();

        balanced.runUntil(() -> events.isLedBy(preferred));
        assertThat(events.state().isr()).hasSize(3);
    }

    private Outcome<Long> endOffsetAt(SimBroker broker) {
        return cluster.ask(reply -> broker.core()
                .partitions()
                .ask(orders.name(), leader -> leader.reads().settledHighWatermark(), reply));
    }
}
