package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.replication.Acks;
import io.tideline.v1.ErrorCode;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TruncationTest extends Story {
    @Test
    void returningLeaderDropsWhatOnlyItHad() {
        orders.produce(Acks.ALL, "paid");
        a.isolate();
        cluster.resultOf(orders.send(a, Acks.LEADER, "never replicated"));
        cluster.runUntil(() -> orders.hasLeaderOtherThan(a));
        orders.produce(Acks.ALL, "shipped");

        a.reconnect();
        cluster.runUntil(orders::isFullyInSync);

        assertThat(orders.valuesOn(a)).containsExactly("paid", "shipped");
    }

    // R1
    @Test
    void restartedFollowerKeepsAnAckedRecordAboveItsOwnWatermark() {
        leaveBehind(c, "paid");
        a.mute(b);
        assertThat(orders.logOn(b).orElseThrow().highWatermark()).isZero();

        b.stop();
        b.startAndJoin();
        a.replaceDisk();
        cluster.runUntil(() -> orders.isLedBy(b));
        c.startAndJoin();
        cluster.runUntil(() -> orders.state().hasEnoughInSync());

        assertThat(orders.consume()).containsExactly("paid");
    }

    // R2
    @Test
    void followerCutsBackToTheLastEpochThatBothLogsShare() {
        orders.produce(Acks.ALL, "shared");
        a.cutFrom(b);
        a.cutFrom(c);
        orders.produce(Acks.LEADER, "a1", "a2", "a3");
        orders.moveLeaderTo(b);
        orders.produce(Acks.LEADER, "b1");
        orders.moveLeaderTo(a);
        assertThat(orders.valuesOn(b)).containsExactly("shared", "b1");

        cluster.network().mendAll();
        cluster.runUntil(orders::isFullyInSync);

        assertThat(orders.valuesOn(b)).containsExactly("shared", "a1", "a2", "a3");
        assertThat(orders.valuesOn(c)).isEqualTo(orders.valuesOn(b));
    }

    // R3
    @Test
    void chunksAndReportsFromAnEarlierEpochCountForNothing() {
        b.mute(a);
        a.mute(c);
        orders.produce(Acks.LEADER, "stale");
        cluster.runUntil(() -> orders.valuesOn(b).size() == 1);
        orders.moveLeaderTo(c);
        a.unmute(c);
        cluster.runFor(200);
        assertThat(orders.valuesOn(c)).as("after the late chunk").isEmpty();
        assertThat(orders.valuesOn(b)).isEmpty();

        a.mute(b);
        orders.moveLeaderTo(a);
        var write = orders.send(a, Acks.ALL, "fresh");
        cluster.runFor(100);
        b.unmute(a);
        cluster.runFor(200);
        assertThat(write.isDone()).as("after B's late report of offset 1").isFalse();

        a.unmute(b);
        assertThat(cluster.resultOf(write).baseOffset()).isZero();
        assertThat(orders.valuesOn(b)).containsExactly("fresh");
    }

    // R9
    @Test
    void writeThatWaitsWhenItsLeaderIsDeposedIsNeverAcked() {
        a.mute(b);
        a.mute(c);
        var write = orders.send(a, Acks.ALL, "doomed");
        cluster.runFor(10);

        orders.moveLeaderTo(b);
        cluster.network().mendAll();
        orders.produce(Acks.ALL, "first", "second");
        cluster.runUntil(orders::isFullyInSync);

        assertThat(write.failure().code()).isEqualTo(ErrorCode.NOT_LEADER);
        assertThat(write.failure().isOutcomeUnknown()).isTrue();
        assertThat(write.failure().leader().getBrokerId()).isEqualTo(b.id());
        assertThat(orders.valuesOn(a)).containsExactly("first", "second");
    }

    // S2
    @Test
    void followerKeepsCommittedRecordsThatALeaderLacksWithNoUncleanElectionOnRecord() throws Exception {
        SimPartition pair = cluster.createPartition("pair", Map.of(), a, b);
        pair.produce(Acks.ALL, "first", "second");
        cluster.runUntil(pair::isFullyInSync);

        pair.logOn(b).orElseThrow().truncateTo(1);
        pair.moveLeaderTo(b);
        cluster.runUntil(() -> !pair.state().isr().contains(a.id()));

        assertThat(pair.valuesOn(a)).containsExactly("first", "second");
    }
}
