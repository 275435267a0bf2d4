package io.tideline.sim;

import static io.tideline.coordinator.cluster.image.SettingsOwner.ALL_BROKERS;
import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.controller.AlterSettings;
import io.tideline.coordinator.cluster.image.LiveSettings;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.replication.Acks;
import io.tideline.server.BrokerSettings;
import io.tideline.server.settings.LiveSettingRules;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Broker settings and Kafka's throttles change while the cluster runs. */
class LiveSettingsTest extends Story {
    private static final String TEN_KB = "x".repeat(10_000);
    private static final String LEADER_RATE = "leader.replication.throttled.rate";
    private static final String FOLLOWER_RATE = "follower.replication.throttled.rate";
    private static final Map<String, String> ALL_THROTTLED =
            Map.of("leader.replication.throttled.replicas", "*", "follower.replication.throttled.replicas", "*");

    @Test
    void anOpenLogTakesItsTopicsValueThenItsBrokersThenTheClusters() {
        SimPartition own = cluster.createPartition("own", Map.of("max.message.bytes", "3000"), a, b);

        set(ALL_BROKERS, "message.max.bytes", "1000");
        set(ownerOf(b), "message.max.bytes", "2000");

        assertThat(List.of(limitOf(orders, a), limitOf(orders, b), limitOf(own, b)))
                .containsExactly(1000, 2000, 3000);
        cluster.assertRefused(orders.send(a, Acks.ALL, TEN_KB), ErrorCode.BATCH_TOO_LARGE);

        unset(ownerOf(b), "message.max.bytes");
        assertThat(limitOf(orders, b)).isEqualTo(1000);
        unset(ALL_BROKERS, "message.max.bytes");
        orders.produce(Acks.ALL, TEN_KB);
        assertThat(cluster.zooKeeper().paths()).noneMatch(path -> path.startsWith(ZnodePaths.SETTINGS + "/"));
    }

    @Test
    void settingsOutliveARestartAndTheLossOfZooKeeper() {
        set(ALL_BROKERS, "message.max.bytes", "1000");
        set(SettingsOwner.group("a/b"), "consumer.session.timeout.ms", "50000");
        LiveSettings before = cluster.stored().settings();

        cluster.brokers().forEach(SimBroker::stop);
        cluster.restoreZooKeeper(Map.of());
        cluster.brokers().forEach(SimBroker::start);
        cluster.runFor(2_000);
        cluster.resultOf(cluster.requestRecovery(a, Set.of()));
        cluster.runUntil(() -> !cluster.awaitsRecovery() && orders.isFullyInSync());

        assertThat(cluster.stored().settings()).isEqualTo(before);
        assertThat(limitOf(orders, c)).isEqualTo(1000);
    }

    @Test
    void theClustersMinIsrAppliesToTopicsWithoutTheirOwn() {
        leaveBehind(c, "paid");

        set(ALL_BROKERS, "min.insync.replicas", "3");
        cluster.assertRefused(orders.send(a, Acks.ALL, "refused"), ErrorCode.NOT_ENOUGH_REPLICAS);

        unset(ALL_BROKERS, "min.insync.replicas");
        orders.produce(Acks.ALL, "shipped");
        assertThat(orders.consume()).containsExactly("paid", "shipped");
    }

    @Test
    void oneBrokerCannotHaveAMinIsrOfItsOwn() {
        var request = new AlterSettings(ownerOf(a), Map.of("min.insync.replicas", "3"), Set.of());
        var broker = BrokerSettings.SET.parse(Map.of());

        assertFailsWith(ErrorCode.INVALID_SETTING, () -> LiveSettingRules.check(request, broker));
    }

    @Test
    void theParentZnodeIsCreatedWheneverItIsMissing() {
        set(ALL_BROKERS, "message.max.bytes", "1000");
        unset(ALL_BROKERS, "message.max.bytes");
        cluster.zooKeeper().write(new StoreWrite.Delete(ZnodePaths.SETTINGS, StoreWrite.ANY_VERSION));
        set(ALL_BROKERS, "message.max.bytes", "2000");

        cluster.brokers().forEach(SimBroker::stop);
        cluster.brokers().forEach(SimBroker::start);
        cluster.runUntil(() -> cluster.stored().liveBrokers().size() == 4 && orders.isFullyInSync());
        set(ownerOf(b), "message.max.bytes", "3000");

        assertThat(List.of(limitOf(orders, a), limitOf(orders, b))).containsExactly(2000, 3000);
    }

    @Test
    void brokersThatStartNeverApplyTheRetentionOfTheirFiles() {
        set(ALL_BROKERS, "log.retention.ms", "-1");

        c.stop();
        c.start();
        cluster.always(() -> orders.replicaOn(c)
                .flatMap(replica -> orders.logOn(c))
                .ifPresent(
                        log -> assertThat(log.config().retention().maxAgeMs()).isEqualTo(Long.MAX_VALUE)));
        cluster.runUntil(() -> orders.replicaOn(c).isPresent() && orders.isFullyInSync());
    }

    @Test
    void aLeadersRateIsSharedByItsThrottledPartitionsOnly() {
        SimPartition first = filled("first", ALL_THROTTLED, a);
        SimPartition second = filled("second", Map.of("leader.replication.throttled.replicas", "0:" + a.id()), a);
        SimPartition unlisted = filled("unlisted", Map.of("leader.replication.throttled.replicas", "0:" + b.id()), a);
        set(ownerOf(a), LEADER_RATE, "100000");

        move(first, b);
        move(second, c);
        move(unlisted, c);

        cluster.runFor(500);
        assertThat(isMoving(unlisted)).isFalse();
        assertMovesTakeAboutFiveSeconds(first, second);
    }

    @Test
    void aFollowersRateHoldsOverAllItsLeaders() {
        SimPartition first = filled("first", ALL_THROTTLED, a);
        SimPartition second = filled("second", ALL_THROTTLED, b);
        set(ownerOf(c), FOLLOWER_RATE, "100000");

        move(first, c);
        move(second, c);

        cluster.runFor(500);
        assertMovesTakeAboutFiveSeconds(first, second);
    }

    @Test
    void aReplicaInTheIsrIsNeverThrottled() {
        SimPartition synced = cluster.createPartition("synced", ALL_THROTTLED, a, b, c);
        set(ALL_BROKERS, LEADER_RATE, "0");
        set(ALL_BROKERS, FOLLOWER_RATE, "0");
        long startMs = cluster.nowMs();

        fill(synced);

        assertThat(cluster.nowMs() - startMs).isLessThan(1_000);
        assertThat(synced.state().isr()).hasSize(3);
    }

    @Test
    void aHigherRateEndsThePauseOfALowOne() {
        SimPartition stuck = stuckMove();

        set(ALL_BROKERS, LEADER_RATE, "10000000");
        set(ALL_BROKERS, FOLLOWER_RATE, "10000000");

        assertThat(cluster.runFor(1_000, () -> !isMoving(stuck))).isTrue();
    }

    @Test
    void aReplicaThatIsNoLongerListedGoesOnAtOnce() {
        SimPartition stuck = stuckMove();

        cluster.apply((topics, reply) -> topics.alter("stuck", Map.of(), ALL_THROTTLED.keySet(), reply));

        assertThat(cluster.runFor(1_000, () -> !isMoving(stuck))).isTrue();
    }

    private SimPartition stuckMove() {
        SimPartition stuck = filled("stuck", ALL_THROTTLED, a);
        set(ALL_BROKERS, LEADER_RATE, "1");
        set(ALL_BROKERS, FOLLOWER_RATE, "1");
        move(stuck, b);
        cluster.runFor(10_000);
        assertThat(isMoving(stuck)).isTrue();
        return stuck;
    }

    /** Half a second of them has passed. */
    private void assertMovesTakeAboutFiveSeconds(SimPartition... partitions) {
        cluster.runFor(3_500);
        assertThat(partitions).allMatch(LiveSettingsTest::isMoving);
        cluster.runFor(2_000);
        assertThat(partitions).noneMatch(LiveSettingsTest::isMoving);
    }

    private SimPartition filled(String name, Map<String, String> settings, SimBroker on) {
        SimPartition partition = cluster.createPartition(name, settings, on);
        fill(partition);
        return partition;
    }

    private static void fill(SimPartition partition) {
        for (int i = 0; i < 25; i++) {
            partition.produce(Acks.ALL, TEN_KB);
        }
    }

    private void move(SimPartition partition, SimBroker to) {
        cluster.apply((topics, reply) ->
                topics.move(Map.of(partition.name(), List.of(to.id())), OptionalLong.empty(), reply));
    }

    private static boolean isMoving(SimPartition partition) {
        return partition.state().reassignment().isPresent();
    }

    private static int limitOf(SimPartition partition, SimBroker on) {
        return partition.logOn(on).orElseThrow().config().maxMessageBytes();
    }

    private static SettingsOwner ownerOf(SimBroker broker) {
        return SettingsOwner.broker(broker.id());
    }

    private void set(SettingsOwner owner, String name, String value) {
        cluster.alterSettings(owner, Map.of(name, value), Set.of());
    }

    private void unset(SettingsOwner owner, String name) {
        cluster.alterSettings(owner, Map.of(), Set.of(name));
    }
}
