package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.replication.Acks;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A is stopping, and B is the transferee. The controller is held back, so that A goes on leading for a while. */
class LeadershipTransferTest {
    private final SimCluster cluster = SimCluster.withBrokers(
            4,
            Map.of(
                    "broker.session.timeout.ms", "600000",
                    "zookeeper.session.timeout.ms", "600000",
                    "replica.lag.time.max.ms", "1000"));
    private final SimBroker controller = cluster.broker(1);
    private final SimBroker a = cluster.broker(2);
    private final SimBroker b = cluster.broker(3);
    private final SimBroker c = cluster.broker(4);
    private final SimPartition orders = cluster.createPartition("orders", Map.of(), a, b, c);

    @Test
    void stoppingLeaderGoesOnCommitting() {
        beginToStop();
        long askedAt = cluster.nowMs();

        orders.produce(Acks.ALL, "shipped");

        assertThat(cluster.nowMs() - askedAt).as("no tick is waited for").isLessThan(20);
        assertThat(orders.leader()).isEqualTo(a);
    }

    @Test
    void followerGetsOnlyWhatTheHeirHas() {
        beginToStop();
        a.mute(b);
        orders.produce(Acks.LEADER, "shipped");
        cluster.runFor(500);
        assertThat(orders.valuesOn(c)).containsExactly("paid");

        a.unmute(b);
        cluster.runFor(20);

        assertThat(orders.valuesOn(c)).containsExactly("paid", "shipped");
    }

    @Test
    void followerThatHearsOfTheElectionLastHasNothingToTruncate() {
        beginToStop();
        a.cutFromZooKeeper();
        c.cutFromZooKeeper();
        controller.reconnectToZooKeeper();
        cluster.runUntil(() -> orders.isLedBy(b));
        cluster.runFor(20);

        cluster.resultOf(orders.send(a, Acks.LEADER, "too late"));
        cluster.runFor(500);

        assertThat(orders.valuesOn(c)).containsExactly("paid");
    }

    @Test
    void followerIsNotBlamedForWaitingBehindALaggingHeir() {
        beginToStop();
        a.mute(b);
        orders.produce(Acks.LEADER, "shipped");
        cluster.runFor(1_500);
        cluster.always(() -> assertThat(orders.state().isr()).contains(c.id()));

        controller.reconnectToZooKeeper();
        cluster.runUntil(() -> orders.hasLeaderOtherThan(a));

        assertThat(orders.isLedBy(c)).isTrue();
    }

    private void beginToStop() {
        orders.produce(Acks.ALL, "paid");
        controller.cutFromZooKeeper();
        assertThat(a.core().handOver()).isNotDone();
        cluster.runFor(100);
    }
}
