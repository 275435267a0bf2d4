package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Member;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Registration;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.coordinator.cluster.view.Withdrawal;
import io.tideline.replication.Acks;
import io.tideline.replication.state.FeatureLevel;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class FeatureLevelTest extends Story {
    @Test
    void levelWaitsForAnOldBrokerThatIsDown() {
        stopAsOldBroker(c);
        assertThat(cluster.stored().level()).isEqualTo(FeatureLevel.V1);

        c.startAndJoin();
        cluster.runFor(100);

        assertThat(cluster.stored().level()).isEqualTo(FeatureLevel.LATEST);
    }

    @Test
    void decommissionedBrokerDoesNotHoldTheLevelBack() {
        stopAsOldBroker(c);

        var retired = new Outcome<ClusterView>();
        controller.process().broker().topics().withdraw(c.id(), Optional.of(Withdrawal.RETIRED), retired);
        cluster.await(retired).result();

        assertThat(cluster.stored().level()).isEqualTo(FeatureLevel.LATEST);
    }

    @Test
    void brokerThatCannotReadATopicsSettingsGivesUpItsLeadershipsAndDeletesNothing() {
        SimPartition odd = cluster.createPartition("odd", Map.of(), a, b, c);
        odd.produce(Acks.ALL, "kept");
        cluster.runUntil(odd::isFullyInSync);

        storeSettings("odd", Map.of("setting.of.the.future", "1", "retention.bytes", "1"));
        cluster.runFor(600_000);

        assertThat(cluster.stored().liveBrokers()).hasSize(4).allMatch(Registration::stopping);
        assertThat(a.isReady()).isFalse();
        assertThat(a.process().broker().reporter().zooKeeperTrouble()).contains("topic 'odd'", "setting.of.the.future");
        assertThat(orders.replicaOn(a).orElseThrow().state()).isEqualTo(orders.state());

        storeSettings("odd", Map.of());
        cluster.runUntil(() -> a.isReady() && odd.isFullyInSync() && orders.isFullyInSync());
        assertThat(odd.consume()).containsExactly("kept");
    }

    @Test
    void leaderThatFailsToApplyAViewHandsOverUntilItCan() {
        orders.produce(Acks.ALL, "before");
        var failing = new AtomicBoolean(true);
        a.process().broker().partitions().onEachView(() -> {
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
        cluster.zooKeeper().write(Write.Create.persistent(Paths.withdrawal(9), "not JSON"));
        cluster.runFor(1_000);

        assertThat(cluster.zooKeeper().paths()).noneMatch(path -> path.startsWith("/registrations/"));
        cluster.await(orders.send(a, Acks.ALL, "meanwhile")).result();

        cluster.zooKeeper().write(new Write.Delete(Paths.withdrawal(9), 0));
        cluster.runUntil(() -> cluster.stored().liveBrokers().size() == 4 && orders.isFullyInSync());
        assertThat(orders.consume()).containsExactly("meanwhile");
    }

    /** Leaves ZooKeeper as it would be if this broker had never run anything newer than the first release. */
    private void stopAsOldBroker(SimBroker broker) {
        broker.stop();
        cluster.runFor(100);
        Member was = cluster.stored().member(broker.id()).orElseThrow();
        var old = new Member(was.id(), was.epoch(), was.incarnation(), was.status(), 1, Set.of());
        cluster.zooKeeper()
                .write(
                        new Write.Update(Paths.member(broker.id()), Values.of(old), Write.ANY_VERSION),
                        new Write.Update(
                                Paths.CLUSTER,
                                Values.cluster(cluster.stored().clusterId(), FeatureLevel.V1),
                                Write.ANY_VERSION));
        cluster.runFor(1_000);
    }

    private void storeSettings(String topic, Map<String, String> settings) {
        var definition =
                new Values.TopicDefinition(cluster.stored().topic(topic).id(), 1, settings);
        cluster.zooKeeper().write(new Write.Update(Paths.topic(topic), Values.of(definition), Write.ANY_VERSION));
    }
}
