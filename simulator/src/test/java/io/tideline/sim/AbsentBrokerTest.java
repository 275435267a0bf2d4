package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.replication.Acks;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AbsentBrokerTest {
    private final SimCluster cluster = SimCluster.withBrokers(3);
    private final SimBroker absent = cluster.broker(3);

    @Test
    void newPartitionsHaveAReplicaOnItThatIsNeitherInSyncNorEligible() {
        absent.stop();
        cluster.createTopic("orders", 2, 3, Map.of());
        Outcome<MetadataImage> grown = new Outcome<>();
        cluster.broker(2).relay().growTopic("orders", 4, List.of(), grown);
        Outcome<MetadataImage> offsets = new Outcome<>();
        cluster.broker(2).relay().createOnDemand(InternalTopic.OFFSETS.topicName(), offsets);
        cluster.resultOf(grown);
        cluster.resultOf(offsets);

        assertThat(cluster.partitions()).hasSize(54).map(SimPartition::state).allSatisfy(state -> {
            assertThat(state.replicas()).hasSize(3).endsWith(3);
            assertThat(state.isr()).containsExactly(1, 2);
            assertThat(state.eligible()).isEmpty();
            assertThat(state.minInSync()).isEqualTo(2);
        });
        SimPartition orders = cluster.partition("orders", 3);
        cluster.runFor(200);
        orders.produce(Acks.ALL, "paid");
        orders.rejoin(absent);
        assertThat(orders.valuesOn(absent)).containsExactly("paid");
    }

    @Test
    void itGetsNoReplicaWhileEnoughBrokersAreUp() {
        absent.stop();

        cluster.createTopic("orders", 6, 2, Map.of());

        assertThat(cluster.partitions())
                .noneMatch(partition -> partition.state().replicas().contains(3));
    }

    @Test
    void minInSyncHoldsUntilItReturns() {
        absent.stop();
        cluster.createTopic("orders", 1, 3, Map.of("min.insync.replicas", "3"));
        SimPartition orders = cluster.partition("orders", 0);
        cluster.runFor(200);

        assertThat(orders.state().eligible()).isEmpty();
        cluster.assertRefused(orders.send(orders.leader(), Acks.ALL, "early"), ErrorCode.NOT_ENOUGH_REPLICAS);
        orders.rejoin(absent);
        orders.produce(Acks.ALL, "paid");
        assertThat(orders.consume()).containsExactly("paid");
    }

    @Test
    void itIsNotElectedWhenItReturnsAlone() {
        absent.stop();
        cluster.createTopic("orders", 1, 3, Map.of());
        SimPartition orders = cluster.partition("orders", 0);
        cluster.runFor(200);
        orders.produce(Acks.ALL, "paid");
        cluster.broker(1).kill();
        cluster.broker(2).kill();

        absent.startAndJoin();
        cluster.runFor(30_000);

        PartitionState waiting = orders.state();
        assertThat(waiting.leader()).isEmpty();
        assertThat(waiting.vouchesFor(3)).isFalse();
        cluster.broker(1).startAndJoin();
        cluster.broker(2).startAndJoin();
        cluster.runUntil(orders::isFullyInSync);
        assertThat(orders.consume()).containsExactly("paid");
    }
}
