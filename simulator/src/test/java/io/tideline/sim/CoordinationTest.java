package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.replication.Acks;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.v1.ErrorCode;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CoordinationTest extends Story {
    // Z1
    @Test
    void controllerThatWakesAfterItsReplacementWritesNothing() {
        SimProcess sleeper = controller.process();
        sleeper.zooKeeper().beforeNextWrite(() -> {
            sleeper.pause();
            // Its session lives on, so only the controller epoch stands between it and the write.
            cluster.zooKeeper().write(new StoreWrite.Delete(ZnodePaths.registration(controller.id()), 0));
            cluster.runUntil(() -> cluster.stored().controller().isPresent());
            sleeper.resume();
        });

        var created = cluster.await(cluster.requestTopic("late", 1, 3, Map.of()));

        assertThat(created.failure().code()).isEqualTo(ErrorCode.NOT_CONTROLLER);
        assertThat(cluster.stored().topics()).containsOnlyKeys("orders");
        assertThat(cluster.stored().orphans()).isEmpty();
    }

    // Z2
    @Test
    void writesWhoseRepliesAreLostAreRecognisedAndNotRepeated() {
        SimCluster lossy = new SimCluster(1, 1, Map.of());
        SimBroker only = lossy.broker(1);
        only.start();
        only.process().zooKeeper().loseReplies(Integer.MAX_VALUE);
        lossy.runUntil(only::isReady);

        lossy.createTopic("once", 3, 1, Map.of());
        lossy.deleteTopic("once");

        assertThat(lossy.stored().lastBrokerEpoch().value()).as("registrations").isEqualTo(1);
        assertThat(lossy.stored().controllerNode().epoch())
                .as("controller elections")
                .isEqualTo(1);
    }

    // Z2
    @Test
    void noProducerIdIsGivenOutTwice() {
        Set<Long> ids = new HashSet<>();
        for (int run = 0; run < 3; run++) {
            for (SimBroker broker : List.of(a, b)) {
                ids.add(broker.core().producerIds().next());
                ids.add(broker.core().producerIds().next());
                broker.replaceDisk();
                broker.start();
                broker.process().zooKeeper().loseReplies(1);
                cluster.runUntil(broker::isReady);
            }
        }
        assertThat(ids).hasSize(12);
    }

    // Z3
    @Test
    void restartThatTheControllerNeverSawAsAnAbsenceIsStillADeath() {
        orders.produce(Acks.ALL, "paid");
        long oldEpoch = cluster.stored().registration(a.id()).orElseThrow().epoch();
        controller.process().pause();
        a.replaceDisk();
        a.start();

        cluster.runFor(SimZooKeeper.SESSION_TIMEOUT_MS - 100);
        assertThat(cluster.stored().registration(a.id()).orElseThrow().epoch()).isEqualTo(oldEpoch);
        cluster.runFor(1_000);
        assertThat(cluster.stored().registration(a.id()).orElseThrow().epoch()).isGreaterThan(oldEpoch);
        assertThat(orders.state().isLedBy(a.id())).isTrue();
        cluster.assertRefused(orders.send(a, Acks.LEADER, "from saved state"), ErrorCode.UNAVAILABLE);

        controller.process().resume();
        cluster.runUntil(orders::isFullyInSync);
        assertThat(orders.leader()).isEqualTo(b);
        assertThat(orders.valuesOn(a)).containsExactly("paid");
    }

    // Z4
    @Test
    void brokersWhoseSessionsAllExpireRegisterAgainWithoutARestart() {
        orders.produce(Acks.ALL, "before");
        cluster.brokers().forEach(SimBroker::cutFromZooKeeper);
        cluster.runUntil(() -> cluster.stored().registrations().isEmpty());

        c.reconnectToZooKeeper();
        cluster.runUntil(() -> cluster.stored().controller().isPresent());
        assertThat(cluster.controller()).isEqualTo(c);
        cluster.brokers().forEach(SimBroker::reconnectToZooKeeper);
        cluster.runFor(1_000);
        cluster.runUntil(orders::isFullyInSync);

        orders.produce(Acks.ALL, "after");
        assertThat(orders.consume()).containsExactly("before", "after");
        assertThat(orders.state().uncleanEpoch()).isEmpty();
    }

    // Z5
    @Test
    void storedLeadershipReachesABrokerThatMissedItWithoutTheController() {
        c.cutFromZooKeeper();
        orders.moveLeaderTo(b);
        a.stop();
        orders.storeLeader(c);
        controller.kill();
        assertThat(orders.replicaOn(c).orElseThrow().state().leaderEpoch()).isZero();

        c.reconnectToZooKeeper();
        cluster.runFor(500);

        assertThat(orders.isLedBy(c)).isTrue();
        orders.produce(Acks.ALL, "paid");
    }

    // Z8
    @Test
    void brokerThatSleptThroughADeletionNeverServesTheOldTopicUnderItsReusedName() {
        orders.produce(Acks.ALL, "old 1", "old 2");
        c.stop();
        cluster.deleteTopic("orders");
        SimPartition reborn = cluster.createPartition("orders", Map.of(), a, b, c);
        reborn.produce(Acks.ALL, "new");
        assertThat(cluster.stored().deletionMarkers()).hasSize(1);

        reborn.rejoin(c);
        reborn.moveLeaderTo(c);

        assertThat(reborn.consume()).containsExactly("new");
        assertThat(cluster.stored().deletionMarkers()).isEmpty();
    }

    @Test
    void deletedTopicLeavesNothingBehind() {
        orders.produce(Acks.ALL, "paid");
        var waiting = orders.fetch(a, 1, 60_000);
        String topicId = cluster.stored().topic("orders").id().toString();

        cluster.deleteTopic("orders");
        cluster.runFor(1_000);

        assertThat(waiting.isDone()).isTrue();
        assertThat(cluster.zooKeeper().paths()).noneMatch(path -> path.contains(topicId));
        assertThat(a.process().logs().stored()).isEmpty();
    }

    @Test
    void partitionsServeWhileZooKeeperIsDown() {
        cluster.brokers().forEach(broker -> broker.process().zooKeeper().disconnectWithoutExpiry());
        cluster.runFor(60_000);

        orders.produce(Acks.ALL, "paid");

        assertThat(orders.consume()).containsExactly("paid");
        cluster.assertRefused(cluster.requestTopic("new", 1, 3, Map.of()), ErrorCode.UNAVAILABLE);
    }

    @Test
    void secondBrokerWithAnIdInUseIsTurnedAway() {
        SimBroker twin = new SimBroker(cluster, a.id(), Map.of("listeners", "GRPC://elsewhere:9192"));

        twin.start();
        cluster.runFor(100);

        assertThat(twin.core().fatalError().getNow("")).contains("broker.id 2 is in use");
        orders.produce(Acks.ALL, "undisturbed");
    }

    @Test
    void brokerThatWakesToFindItsIdTakenStops() {
        a.pause();
        cluster.runUntil(() -> orders.hasLeaderOtherThan(a));
        new SimBroker(cluster, a.id(), Map.of("listeners", "GRPC://elsewhere:9192")).startAndJoin();

        a.resume();
        cluster.runFor(1_000);

        assertThat(a.core().fatalError().getNow("")).contains("Another process took broker.id 2");
    }

    @Test
    void valueFromANewerVersionIsRefusedByName() {
        c.stop();
        String newer = ZnodeValues.cluster(cluster.stored().clusterId(), FeatureLevel.V1)
                .replace("\"format\":1", "\"format\":99");
        cluster.zooKeeper().write(new StoreWrite.Update(ZnodePaths.CLUSTER, newer, StoreWrite.ANY_VERSION));

        c.start();
        cluster.runFor(100);

        assertThat(c.core().fatalError().getNow("")).contains("/cluster", "format 99", "Upgrade");
    }
}
