package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.controller.AlterSettings;
import io.tideline.coordinator.cluster.controller.AlterTopic;
import io.tideline.coordinator.cluster.controller.CreateTopic;
import io.tideline.coordinator.cluster.controller.ReplicaLimit;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.DecommissionState;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.TopicId;
import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import io.tideline.replication.Acks;
import io.tideline.replication.state.FeatureLevel;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class FeatureLevelTest extends Story {
    @Test
    void levelWaitsForAnOldBrokerThatIsDown() {
        SimCluster upgrading = halfUpgraded();
        assertThat(upgrading.stored().level()).isEqualTo(FeatureLevel.V1);
        assertThat(upgrading.zooKeeper().paths()).doesNotContain(ZnodePaths.REVISION);

        upgrading.broker(3).startAndJoin();
        upgrading.runFor(100);

        assertThat(upgrading.stored().level()).isEqualTo(FeatureLevel.LATEST);
        upgrading.alterSettings(SettingsOwner.ALL_BROKERS, Map.of("log.retention.ms", "-1"), Set.of());
        assertThat(upgrading.stored().settings().inEffectOn(3)).containsEntry("log.retention.ms", "-1");
    }

    @Test
    void whatAnOldBrokerCouldNotReadOrInflateWaitsForTheLevel() {
        SimCluster upgrading = halfUpgraded();
        Map<String, String> limit = Map.of("max.decompressed.message.bytes", "100000000");
        var alter = new AlterTopic("large", limit, Set.of());
        var create =
                new CreateTopic("other", TopicId.random(upgrading.random()), 1, 1, List.of(), limit, ReplicaLimit.NONE);
        var plain = new CreateTopic(
                "large", TopicId.random(upgrading.random()), 1, 1, List.of(), Map.of(), ReplicaLimit.NONE);
        upgrading.zooKeeper().write(plain.next(upgrading.stored(), 1).toArray(StoreWrite[]::new));
        upgrading.runFor(200);
        SimPartition large = upgrading.partition("large", 0);
        ByteBuffer batch = new BatchBuilder(0)
                .append(0, null, new byte[64 << 20], List.of())
                .build(Compression.ZSTD);

        var live = new AlterSettings(SettingsOwner.ALL_BROKERS, Map.of("log.retention.ms", "1"), Set.of());
        assertThatThrownBy(() -> live.next(upgrading.stored(), 1)).hasMessageContaining("feature level 2");
        assertThatThrownBy(() -> alter.next(upgrading.stored(), 1)).hasMessageContaining("feature level 2");
        assertThatThrownBy(() -> create.next(upgrading.stored(), 1)).hasMessageContaining("feature level 2");
        assertThat(upgrading.await(large.send(large.leader(), Acks.ALL, batch)).failure())
                .hasMessageContaining("until every broker is upgraded");

        upgrading.broker(3).startAndJoin();
        upgrading.runFor(100);

        assertThat(alter.next(upgrading.stored(), 1)).isNotEmpty();
        assertThat(create.next(upgrading.stored(), 1)).isNotEmpty();
        assertThat(upgrading.await(large.send(large.leader(), Acks.ALL, batch)).succeeded())
                .isTrue();
    }

    @Test
    void aBatchThatOnlyPiecesCanCarryWaitsForTheLevel() {
        SimCluster upgrading = halfUpgraded();
        var create = new CreateTopic(
                "large",
                TopicId.random(upgrading.random()),
                1,
                2,
                List.of(),
                Map.of("max.message.bytes", "100000000"),
                ReplicaLimit.NONE);
        upgrading.zooKeeper().write(create.next(upgrading.stored(), 1).toArray(StoreWrite[]::new));
        upgrading.runFor(200);
        SimPartition large = upgrading.partition("large", 0);
        ByteBuffer batch = new BatchBuilder(0)
                .append(0, null, new byte[64 << 20], List.of())
                .build(Compression.NONE);
        AtomicBoolean isOld = new AtomicBoolean(true);
        upgrading.always(() -> assertThat(isOld.get()
                        && PiecesTest.reassemblyBytes(upgrading.broker(1))
                                        + PiecesTest.reassemblyBytes(upgrading.broker(2))
                                > 0)
                .as("pieces at level 1")
                .isFalse());

        large.produce(Acks.ALL, "x".repeat(3 << 20));
        assertThat(upgrading.await(large.send(large.leader(), Acks.ALL, batch)).failure())
                .hasMessageContainingAll("at most 67043328", "until every broker is upgraded");

        isOld.set(false);
        upgrading.broker(3).startAndJoin();
        upgrading.runFor(100);

        assertThat(upgrading.await(large.send(large.leader(), Acks.ALL, batch)).succeeded())
                .isTrue();
        assertThat(large.state().isr()).hasSize(2);
    }

    @Test
    void decommissionedBrokerDoesNotHoldTheLevelBack() {
        SimCluster upgrading = halfUpgraded();

        upgrading.apply((topics, reply) -> topics.withdraw(3, Optional.of(DecommissionState.RETIRED), reply));

        assertThat(upgrading.stored().level()).isEqualTo(FeatureLevel.LATEST);
    }

    @Test
    void brokerThatCannotReadATopicsSettingsGivesUpItsLeadershipsAndDeletesNothing() {
        SimPartition odd = cluster.createPartition("odd", Map.of(), a, b, c);
        odd.produce(Acks.ALL, "kept");
        cluster.runUntil(odd::isFullyInSync);

        storeSettings("odd", Map.of("setting.of.the.future", "1", "retention.bytes", "1"));
        cluster.runFor(600_000);

        assertThat(cluster.stored().liveBrokers()).hasSize(4).allMatch(BrokerRegistration::stopping);
        assertThat(a.isReady()).isFalse();
        assertThat(a.core().reporter().zooKeeperTrouble()).contains("topic 'odd'", "setting.of.the.future");
        assertThat(orders.replicaOn(a).orElseThrow().state()).isEqualTo(orders.state());

        storeSettings("odd", Map.of());
        cluster.runUntil(() -> a.isReady() && odd.isFullyInSync() && orders.isFullyInSync());
        assertThat(odd.consume()).containsExactly("kept");
    }

    @Test
    void leaderThatFailsToApplyAViewHandsOverUntilItCan() {
        orders.produce(Acks.ALL, "before");
        var failing = new AtomicBoolean(true);
        a.core().partitions().onEachView(() -> {
            if (failing.get()) {
                throw new IllegalStateException("a fault in one broker");
            }
        });

        storeSettings("orders", Map.of("retention.ms", "-1"));
        cluster.runUntil(() -> orders.hasLeaderOtherThan(a));
        orders.produce(Acks.ALL, "after");
        assertThat(orders.state().vouchesFor(a.id())).isFalse();

        failing.set(false);
        cluster.runUntil(orders::isFullyInSync);
        assertThat(orders.valuesOn(a)).containsExactly("before", "after");
    }

    @Test
    void brokersThatCannotReadANodeDeregisterAndServeOnUntilItIsGone() {
        cluster.zooKeeper().write(StoreWrite.Create.persistent(ZnodePaths.decommission(9), "not JSON"));
        cluster.runFor(1_000);

        assertThat(cluster.zooKeeper().paths()).noneMatch(path -> path.startsWith("/registrations/"));
        cluster.resultOf(orders.send(a, Acks.ALL, "meanwhile"));

        cluster.zooKeeper().write(new StoreWrite.Delete(ZnodePaths.decommission(9), 0));
        cluster.runUntil(() -> cluster.stored().liveBrokers().size() == 4 && orders.isFullyInSync());
        assertThat(orders.consume()).containsExactly("meanwhile");
    }

    /** Brokers 1 and 2 run this version. Broker 3 is down, and last ran the first release. */
    private static SimCluster halfUpgraded() {
        var upgrading = new SimCluster(1, 3, Map.of());
        upgrading
                .zooKeeper()
                .write(
                        StoreWrite.Create.persistent(ZnodePaths.CLUSTER, ZnodeValues.cluster("old", FeatureLevel.V1)),
                        StoreWrite.Create.persistent(
                                ZnodePaths.CONTROLLER, ZnodeValues.controller(OptionalLong.empty())),
                        StoreWrite.Create.persistent(ZnodePaths.BROKER_EPOCH, ZnodeValues.lastBrokerEpoch(1)));
        ZnodePaths.FOLDERS.forEach(
                folder -> upgrading.zooKeeper().write(StoreWrite.Create.persistent(folder, ZnodeValues.marker())));
        var old = new BrokerState(3, 1, "old run", BrokerState.Status.GONE, Set.of());
        upgrading.zooKeeper().write(StoreWrite.Create.persistent(ZnodePaths.member(3), ZnodeValues.of(old)));
        upgrading.broker(1).startAndJoin();
        upgrading.broker(2).startAndJoin();
        upgrading.runFor(1_000);
        return upgrading;
    }

    private void storeSettings(String topic, Map<String, String> settings) {
        var definition =
                new ZnodeValues.TopicDefinition(cluster.stored().topic(topic).id(), 1, settings, Optional.empty());
        cluster.zooKeeper()
                .write(new StoreWrite.Update(
                        ZnodePaths.topic(topic), ZnodeValues.of(definition), StoreWrite.ANY_VERSION));
    }
}
