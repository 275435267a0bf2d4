package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.replication.Acks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class MetadataRecoveryTest extends Story {
    @Test
    void emptyZooKeeperMakesBrokersWaitAndServeOn() {
        orders.produce(Acks.ALL, "paid");

        cluster.restoreZooKeeper(Map.of());
        cluster.runFor(30_000);
        orders.produce(Acks.ALL, "shipped");
        c.kill();
        c.start();
        cluster.runFor(3_700_000, () -> c.core().fatalError().isDone());

        assertThat(cluster.zooKeeper().paths()).allMatch(path -> path.startsWith(ZnodePaths.RECOVERY));
        assertThat(c.core().fatalError()).isNotDone();
        assertThatThrownBy(c::view)
                .hasMessageContaining("ZooKeeper holds no cluster")
                .hasMessageContaining("cluster recover");
        assertThat(c.process().logs().find(orders.name()).orElseThrow().endOffset())
                .isEqualTo(2);
    }

    @Test
    void recoveryUnderRunningBrokersKeepsEverythingAndRaisesEveryEpoch() {
        cluster.createTopic("tuned", 3, 2, Map.of("retention.ms", "-1"));
        orders.produce(Acks.ALL, "paid");
        MetadataImage before = cluster.stored();
        long producerId = a.core().producerIds().next();

        cluster.restoreZooKeeper(Map.of());
        recover();

        MetadataImage after = cluster.stored();
        assertThat(after.clusterId()).isEqualTo(before.clusterId());
        assertThat(after.topic("tuned").settings())
                .isEqualTo(before.topic("tuned").settings());
        assertThat(after.topic("tuned").id()).isEqualTo(before.topic("tuned").id());
        assertThat(after.controllerNode().epoch())
                .isGreaterThan(before.controllerNode().epoch());
        assertThat(orders.state().leaderEpoch())
                .isGreaterThan(before.partition(orders.name()).leaderEpoch());
        assertThat(orders.state().uncleanEpoch()).isEmpty();
        assertThat(cluster.brokers())
                .allMatch(broker -> broker.core().producerIds().next() > producerId + (1L << 32));
        orders.produce(Acks.ALL, "shipped");
        assertThat(orders.consume()).containsExactly("paid", "shipped");
        assertThat(cluster.zooKeeper().paths()).noneMatch(path -> path.startsWith(ZnodePaths.RECOVERY + "/"));
    }

    @Test
    void oldBackupElectsNoStaleLeaderAndKeepsLaterTopics() {
        orders.produce(Acks.ALL, "paid");
        Map<String, Node> backup = cluster.zooKeeper().backUp();
        leaveBehind(a, "shipped");
        cluster.createTopic("late", 1, 3, Map.of());
        cluster.runFor(100);
        SimPartition late = cluster.partition("late", 0);
        late.produce(Acks.ALL, "new");
        List.of(b, c, controller).forEach(SimBroker::stop);

        cluster.restoreZooKeeper(backup);
        a.start();
        cluster.runFor(30_000);
        assertThat(a.isReady()).isFalse();
        List.of(b, c, controller).forEach(SimBroker::start);
        recover();

        assertThat(orders.consume()).containsExactly("paid", "shipped");
        assertThat(late.consume()).containsExactly("new");
        assertThat(orders.state().uncleanEpoch()).isEmpty();
    }

    @Test
    void recoveryNeedsEveryBrokerUnlessTheOperatorNamesIt() {
        orders.produce(Acks.ALL, "paid");
        cluster.brokers().forEach(SimBroker::kill);
        cluster.restoreZooKeeper(Map.of());
        List.of(controller, b, c).forEach(SimBroker::start);
        cluster.runFor(1_000);

        assertThat(cluster.await(cluster.requestRecovery(b, Set.of())).failure())
                .hasMessageContaining("--without 2");
        cluster.resultOf(cluster.requestRecovery(b, Set.of(a.id())));
        cluster.runUntil(() -> orders.hasLeaderOtherThan(a) && orders.state().hasEnoughInSync());
        orders.produce(Acks.ALL, "shipped");

        orders.rejoin(a);
        assertThat(orders.valuesOn(a)).containsExactly("paid", "shipped");
    }

    @Test
    void healthyClusterHasNothingToRecover() {
        assertThat(cluster.await(cluster.requestRecovery(a, Set.of())).failure())
                .hasMessageContaining("nothing to recover");
    }

    @Test
    void brokersGoOnByThemselvesWhenZooKeepersDataIsPutBack() {
        Map<String, Node> data = cluster.zooKeeper().backUp();
        cluster.zooKeeper().loseAllData();
        cluster.runFor(10_000);

        cluster.zooKeeper().restore(data);
        cluster.runFor(20_000);

        cluster.runUntil(orders::isFullyInSync);
        cluster.createTopic("new", 1, 3, Map.of());
    }

    @Test
    void topicNodeThatSomeoneDeletesByHandIsNotTakenForADeletion() {
        orders.produce(Acks.ALL, "paid");
        cluster.createTopic("other", 1, 3, Map.of());
        cluster.runFor(1_000);
        Map<String, Node> tree = cluster.zooKeeper().backUp();
        tree.remove(ZnodePaths.topic("orders"));

        cluster.restoreZooKeeper(tree);
        recover();

        assertThat(orders.consume()).containsExactly("paid");
    }

    /** A was down from the backup on, so it cannot tell, and leads in an epoch that B has used too. */
    @Test
    void brokerThatWentOnFromTheBackupSetsItsRecordsAsideAfterTheRecovery() throws IOException {
        orders.produce(Acks.ALL, "paid");
        List.of(controller, c, b, a).forEach(SimBroker::stop);
        Map<String, Node> backup = cluster.zooKeeper().backUp();
        List.of(b, c).forEach(SimBroker::startAndJoin);
        cluster.runFor(2_000);
        orders.produce(Acks.ALL, "shipped", "billed");
        List.of(b, c).forEach(SimBroker::stop);

        cluster.restoreZooKeeper(backup);
        a.startAndJoin();
        cluster.runFor(1_000);
        cluster.resultOf(orders.send(a, Acks.LEADER, "forked"));
        for (int change = 0; change < 20; change++) {
            a.stop();
            a.startAndJoin();
        }
        recoverUntilAStops();
        orders.rejoin(a);

        assertThat(orders.valuesOn(a)).containsExactly("paid", "shipped", "billed");
        assertThat(a.disk().list(Path.of("/data"))).anyMatch(name -> name.endsWith("-stray"));
    }

    @Test
    void candidateThatWentOnFromTheBackupDoesNotKeepItsOwnRecordsInAnEpochThatBothUsed() {
        SimPartition pair = cluster.createPartition("pair", Map.of(), a, b);
        pair.produce(Acks.ALL, "paid");
        List.of(c, b, a, controller).forEach(SimBroker::stop);
        Map<String, Node> backup = cluster.zooKeeper().backUp();
        leadAlone(b, pair, "shipped");
        b.stop();
        cluster.restoreZooKeeper(backup);
        leadAlone(a, pair, "forked");

        recoverUntilAStops();
        pair.rejoin(a);

        assertThat(pair.valuesOn(a)).isEqualTo(pair.valuesOn(b)).containsExactly("paid", "shipped");
    }

    @Test
    void operatorChoosesBetweenCopiesThatWentSeparateWays() {
        List.of(c, b, a, controller).forEach(SimBroker::stop);
        Map<String, Node> backup = cluster.zooKeeper().backUp();
        b.startAndJoin();
        cluster.createTopic("late", 1, 1, Map.of());
        b.stop();
        cluster.restoreZooKeeper(backup);
        for (int change = 0; change < 5; change++) {
            a.startAndJoin();
            a.stop();
        }
        cluster.zooKeeper().loseAllData();
        cluster.brokers().forEach(SimBroker::start);
        cluster.runFor(1_000);

        assertThat(cluster.await(cluster.requestRecovery(a, Set.of())).failure())
                .hasMessageContaining("separate ways");
        cluster.resultOf(cluster.requestRecovery(a, Set.of(a.id())));

        assertThat(cluster.stored().topics()).containsKey("late");
    }

    @Test
    void brokerOnAnEmptyDiskDoesNotStandInForItsCopy() {
        cluster.brokers().forEach(SimBroker::stop);
        cluster.restoreZooKeeper(Map.of());
        List.of(controller, b, c).forEach(SimBroker::start);
        cluster.runFor(1_000);
        a.replaceDisk();
        a.start();
        cluster.runFor(1_000);

        assertThat(cluster.await(cluster.requestRecovery(b, Set.of())).failure())
                .hasMessageContaining("--without 2");
    }

    @Test
    void copyOfANewerFormatIsRefusedAndADamagedOneIsWrittenAgain() throws IOException {
        Path copy = Path.of("/data/cluster-metadata");
        c.stop();
        String text = c.disk().readText(copy);

        c.disk().replace(copy, text.replace("format 1 ", "format 2 "));
        c.start();
        cluster.runFor(100);
        assertThat(c.core().fatalError().getNow("")).contains("cluster-metadata has format 2");

        c.kill();
        c.disk().replace(copy, text.replace("/members/1", "/members/7"));
        c.startAndJoin();
        cluster.runFor(1_000);
        assertThat(c.disk().readText(copy)).contains("/members/1").doesNotContain("/members/7");
    }

    private void leadAlone(SimBroker broker, SimPartition partition, String value) {
        broker.startAndJoin();
        cluster.runFor(2_000);
        cluster.resultOf(partition.send(broker, Acks.LEADER, value));
    }

    private void recover() {
        cluster.runFor(1_000);
        cluster.resultOf(cluster.requestRecovery(a, Set.of()));
        cluster.runUntil(() -> cluster.stored().liveBrokers().size() == 4
                && cluster.partitions().stream().allMatch(SimPartition::isFullyInSync));
    }

    private void recoverUntilAStops() {
        List.of(controller, b, c).forEach(SimBroker::start);
        cluster.runFor(1_000);
        cluster.resultOf(cluster.requestRecovery(a, Set.of()));
        cluster.runUntil(() -> a.core().fatalError().isDone());
        a.stop();
    }
}
