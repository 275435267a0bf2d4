package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.controller.AlterTopic;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.replication.Acks;
import io.tideline.replication.state.DataLoss;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Tests of {@code unclean.leader.election.enable}. In each, only replica A has the committed record "shipped". */
class UncleanElectionTest {
    private static final String SETTING = "unclean.leader.election.enable";

    private SimCluster cluster;
    private SimBroker a;
    private SimBroker b;
    private SimPartition orders;

    @Test
    void aStaleReplicaLeadsAndWhatItLacksIsSetAsideAndReported() throws IOException {
        stopBothReplicas(Map.of(), Map.of("min.insync.replicas", "1", SETTING, "true"));

        b.startAndJoin();
        cluster.runUntil(() -> orders.isLedBy(b));
        assertThat(orders.state().unclearedLoss()).hasValue(DataLoss.POSSIBLE);
        orders.produce(Acks.ALL, "refunded");
        orders.rejoin(a);

        assertThat(orders.valuesOn(a)).containsExactly("paid", "refunded");
        Path kept = a.process().logs().usage().get(0).setAside().get(0).path().resolve("00000000000000000001.log");
        assertThat(TestBatches.values(a.disk().readAll(kept))).containsExactly("shipped");
    }

    @Test
    void aCompleteReplicaThatStartsAMomentLaterStillWins() {
        stopBothReplicas(Map.of(), Map.of("min.insync.replicas", "1", SETTING, "true"));

        b.startAndJoin();
        cluster.runFor(1_000);
        a.startAndJoin();
        cluster.runFor(10_000);

        assertThat(orders.consume()).containsExactly("paid", "shipped");
        assertThat(orders.state().uncleanEpoch()).isEmpty();
    }

    @Test
    void aTopicInheritsTheBrokersDefault() {
        stopBothReplicas(Map.of(SETTING, "true"), Map.of("min.insync.replicas", "1"));

        assertThat(staleReplicaComesToLead()).isTrue();
    }

    @Test
    void aTopicMayRefuseTheBrokersDefault() {
        stopBothReplicas(Map.of(SETTING, "true"), Map.of("min.insync.replicas", "1", SETTING, "false"));

        assertThat(staleReplicaComesToLead()).isFalse();
    }

    @Test
    void turningItOnRevivesAPartitionThatAlreadyWaits() {
        stopBothReplicas(Map.of(), Map.of("min.insync.replicas", "1"));
        assertThat(staleReplicaComesToLead()).isFalse();

        var alter = new AlterTopic("orders", Map.of(SETTING, "true"), Set.of());
        cluster.zooKeeper().write(alter.next(cluster.stored(), 1).toArray(StoreWrite[]::new));

        assertThat(cluster.runFor(5_000, () -> orders.isLedBy(b))).isTrue();
    }

    @Test
    void soDoesTurningItOnAsTheClustersLiveDefault() {
        stopBothReplicas(Map.of(), Map.of("min.insync.replicas", "1"));
        assertThat(staleReplicaComesToLead()).isFalse();

        cluster.alterSettings(SettingsOwner.ALL_BROKERS, Map.of(SETTING, "true"), Set.of());

        assertThat(cluster.runFor(5_000, () -> orders.isLedBy(b))).isTrue();
    }

    private boolean staleReplicaComesToLead() {
        b.startAndJoin();
        return cluster.runFor(10_000, () -> orders.isLedBy(b));
    }

    private void stopBothReplicas(Map<String, String> brokerSettings, Map<String, String> topicSettings) {
        cluster = SimCluster.withBrokers(3, brokerSettings);
        a = cluster.broker(2);
        b = cluster.broker(3);
        orders = cluster.createPartition("orders", topicSettings, a, b);
        orders.produce(Acks.ALL, "paid");
        b.stop();
        cluster.runFor(50);
        orders.produce(Acks.ALL, "shipped");
        cluster.runFor(500);
        a.stop();
    }
}
