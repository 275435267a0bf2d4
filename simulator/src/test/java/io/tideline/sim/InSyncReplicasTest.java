package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.replication.Acks;
import io.tideline.server.routing.PartitionHandle;
import io.tideline.v1.ErrorCode;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class InSyncReplicasTest extends Story {
    @Test
    void writeIsRefusedBelowMinIsrAndTakenOnceTheIsrIsBack() {
        b.stop();
        c.stop();
        cluster.runFor(50);

        var refused = cluster.await(orders.send(a, Acks.ALL, "too early")).failure();
        assertThat(refused.code()).isEqualTo(ErrorCode.NOT_ENOUGH_REPLICAS);
        assertThat(refused.isOutcomeUnknown()).isFalse();
        assertThat(refused).hasMessageContaining("min.insync.replicas is 2").hasMessageContaining("[3, 4]");

        b.startAndJoin();
        cluster.runUntil(() -> orders.state().hasEnoughInSync() && orders.isLedBy(a));
        orders.produce(Acks.ALL, "in time");
        assertThat(orders.consume()).containsExactly("in time");
    }

    @Test
    void silentFollowerIsDroppedWithinSecondsThoughZooKeeperStillHearsIt() {
        long cutAt = cluster.nowMs();
        a.cutFrom(c);

        orders.produce(Acks.ALL, "paid");

        assertThat(orders.state().isr()).containsExactly(a.id(), b.id());
        assertThat(cluster.nowMs() - cutAt).isBetween(2_000L, 4_000L);
    }

    @Test
    void followerThatStaysInTouchButStoresNothingIsDroppedForLag() {
        SimPartition durable = cluster.createPartition("durable", Map.of("flush.messages", "1"), a, b, c);
        c.process().overloadDisk();

        var write = durable.send(a, Acks.ALL, "paid");
        orders.produce(Acks.ALL, "the same stream still flows");
        cluster.runFor(25_000);
        assertThat(write.isDone()).isFalse();
        cluster.runFor(5_500);
        assertThat(durable.state().isr()).containsExactly(a.id(), b.id());

        c.process().resumeDisk();
        cluster.runUntil(durable::isFullyInSync);
    }

    @Test
    void idlePartitionKeepsItsIsr() {
        orders.produce(Acks.ALL, "paid");
        int version = orders.state().version();

        cluster.runFor(120_000);

        assertThat(orders.state().version()).isEqualTo(version);
    }

    @Test
    void leaderThatIsShortOfMemoryForAMomentGoesOn() {
        a.process().failNextAllocation();

        orders.produce(Acks.ALL, "paid");

        assertThat(orders.state().isr()).hasSize(3);
    }

    // R4
    @Test
    void isolatedLeaderAcksNothingEvenWithMinIsrOne() {
        SimPartition lax = cluster.createPartition("lax", Map.of("min.insync.replicas", "1"), a, b, c);
        a.isolate();
        cluster.runUntil(() -> lax.hasLeaderOtherThan(a));

        var write = cluster.await(lax.send(a, Acks.ALL, "split brain"));

        assertThat(write.failure().code()).isEqualTo(ErrorCode.TIMED_OUT);
        assertThat(cluster.resultOf(lax.fetch(a, 0, 0))).isEmpty();
    }

    // R5
    @Test
    void watermarkWaitsForAProposedFollowerUntilTheOutcomeIsKnown() {
        leaveBehind(c, "paid");
        a.mute(controller);
        c.startAndJoin();
        cluster.runFor(200);
        a.cutFromZooKeeper();
        a.cutFrom(c);
        a.unmute(controller);
        cluster.runUntil(() -> orders.state().isr().contains(c.id()));
        assertThat(orders.replicaOn(a).orElseThrow().state().isr()).doesNotContain(c.id());

        var write = orders.send(a, Acks.ALL, "shipped");
        cluster.runFor(2_000);
        assertThat(orders.valuesOn(b)).contains("shipped");
        assertThat(write.isDone()).isFalse();

        a.reconnectToZooKeeper();
        cluster.resultOf(write);
        assertThat(orders.state().isr()).containsExactly(a.id(), b.id());
    }

    // R6
    @Test
    void followerJoinsOnlyOnceItHasAllThatTheLastLeaderMayHaveCommitted() {
        SimPartition durable = cluster.createPartition("durable", Map.of("flush.messages", "1"), a, b, c);
        c.stop();
        cluster.runFor(50);
        durable.produce(Acks.ALL, "acked by A");
        a.kill();
        cluster.runUntil(() -> durable.isLedBy(b));
        assertThat(durable.logOn(b).orElseThrow().highWatermark()).isZero();

        c.start();
        c.process().stallDisk();
        cluster.runFor(2_000);
        Outcome<PartitionHandle.LeaderOffsets> offsets = new Outcome<>();
        b.core().partitions().partition(durable.name()).offsets(offsets);
        assertThat(cluster.resultOf(offsets).endOffsets()).containsKey(c.id());
        assertThat(durable.state().isr())
                .as("C is at the watermark, but short of the epoch")
                .containsExactly(b.id());

        c.process().resumeDisk();
        cluster.runUntil(() -> durable.state().isr().contains(c.id()));
        assertThat(durable.consume()).containsExactly("acked by A");
    }

    // R7
    @Test
    void lateProposalCannotAdmitAFollowerThatHasSinceLostItsDisk() {
        leaveBehind(c, "paid");
        a.mute(controller);
        c.startAndJoin();
        cluster.runFor(200);
        assertThat(orders.valuesOn(c)).containsExactly("paid");
        a.cutFrom(c);
        c.replaceDisk();
        c.startAndJoin();
        int version = orders.state().version();

        a.unmute(controller);
        cluster.runUntil(() -> orders.state().version() > version);

        assertThat(orders.state().isr()).containsExactly(a.id(), b.id());
        orders.produce(Acks.ALL, "the refusal frees the watermark");
    }

    @Test
    void loweringMinIsrClearsTheElectableSetInTheSameWrite() {
        c.stop();
        b.stop();
        assertThat(orders.state().eligible()).containsExactly(b.id());
        cluster.always(() -> assertThat(orders.state().minInSync() == 2
                        || orders.state().eligible().isEmpty())
                .isTrue());

        cluster.apply((topics, reply) -> topics.alter("orders", Map.of("min.insync.replicas", "1"), Set.of(), reply));
        cluster.runFor(50);

        orders.produce(Acks.ALL, "alone");
        assertThat(orders.state().eligible()).isEmpty();
    }
}
