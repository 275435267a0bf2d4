package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.replication.Acks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Three brokers that hold every replica between them. Broker 1 is the controller, and A leads. */
class FastFailoverTest {
    private final SimCluster cluster = SimCluster.withBrokers(3);
    private final SimBroker controller = cluster.broker(1);
    private final SimBroker a = cluster.broker(2);
    private final SimBroker b = cluster.broker(3);
    private final SimPartition orders = cluster.createPartition("orders", Map.of(), a, b, controller);

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void deadBrokerIsReplacedWithoutWaitingForZooKeeper(int victim) {
        orders.produce(Acks.ALL, "before");

        cluster.broker(victim).kill();

        assertThat(msUntilNextAck()).isLessThan(100);
        assertThat(orders.consume()).startsWith("before");
    }

    @Test
    void deadControllerThatAlsoLeadsIsDeposedAndReplaced() {
        orders.moveLeaderTo(controller);

        controller.kill();

        assertThat(msUntilNextAck()).isLessThan(100);
        assertThat(cluster.controller()).isNotEqualTo(controller);
    }

    // Z7
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void brokerThatFreezesWithItsSocketsOpenIsFencedAndComesBack(int victim) {
        cluster.runFor(1_000);
        cluster.broker(victim).pause();

        assertThat(msUntilNextAck()).isBetween(1_500L, 2_500L);

        cluster.broker(victim).resume();
        cluster.runUntil(orders::isFullyInSync);
    }

    // Z7
    @Test
    void brokerThatReturnsAfterMinutesIsBackInSyncAtOnce() {
        a.kill();
        cluster.runFor(600_000);
        long startedAt = cluster.nowMs();

        a.start();
        cluster.runUntil(() -> orders.state().isr().size() == 3);

        assertThat(cluster.nowMs() - startedAt).isLessThan(500);
    }

    @Test
    void restartedBrokerDoesNotWaitForTheSessionOfItsFencedPredecessor() {
        a.kill();
        long killedAt = cluster.nowMs();
        cluster.runFor(100);

        a.startAndJoin();

        assertThat(cluster.nowMs() - killedAt).isLessThan(500);
    }

    @Test
    void brokerThatIsFencedBeforeItHasSeenItsAdmissionStillJoins() {
        SimCluster patient = SimCluster.withBrokers(3, Map.of("zookeeper.session.timeout.ms", "30000"));
        SimBroker returning = patient.broker(2);
        returning.stop();
        patient.runUntil(() -> patient.stored().liveBrokers().size() == 2 && !returning.isRunning());
        returning.start();
        patient.runUntil(() -> patient.stored().liveBrokers().size() == 3);
        returning.cutFromZooKeeper();
        patient.runUntil(() -> patient.stored().liveBrokers().size() == 2);

        returning.reconnectToZooKeeper();

        assertThat(patient.runFor(5_000, returning::isReady)).isTrue();
    }

    // Z6
    @Test
    void healthyLeaderThatIsFencedByMistakeLosesNothingAndReturns() {
        orders.produce(Acks.ALL, "before");
        cluster.runFor(1_000);
        a.cutFromZooKeeper();
        a.mute(b);
        a.mute(controller);
        cluster.runUntil(() -> orders.hasLeaderOtherThan(a));
        cluster.network().mendAll();

        var onOldLeader = orders.send(a, Acks.ALL, "never acked");
        orders.produce(Acks.ALL, "after");
        cluster.runFor(500);
        assertThat(onOldLeader.isDone()).isFalse();

        a.reconnectToZooKeeper();
        cluster.runUntil(orders::isFullyInSync);
        assertThat(onOldLeader.failure().isOutcomeUnknown()).isTrue();
        assertThat(orders.valuesOn(a)).containsExactly("before", "after");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void oneCutLinkStallsWritesBrieflyAndStartsNoDuel(int other) {
        cluster.runFor(1_000);
        int controllerEpoch = cluster.stored().controllerNode().epoch();

        a.cutFrom(cluster.broker(other));
        assertThat(msUntilNextAck()).isLessThan(4_000);
        cluster.runFor(60_000);

        assertThat(cluster.stored().controllerNode().epoch()).isEqualTo(controllerEpoch);
        assertThat(orders.state().leaderEpoch()).isZero();
        assertThat(cluster.stored().liveBrokers()).hasSize(3);
    }

    @Test
    void isolatedControllerCannotFenceTheHealthyPair() {
        cluster.runFor(1_000);
        cluster.always(() -> assertThat(isFenced(a) || isFenced(b)).isFalse());

        controller.cutFrom(a);
        controller.cutFrom(b);
        cluster.runFor(60_000);

        assertThat(isFenced(controller)).isTrue();
        assertThat(cluster.stored().controllerNode().epoch()).isEqualTo(2);
        orders.produce(Acks.ALL, "goes on");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void largerSideOfASplitSurvivesIt(int firstOfPair) {
        SimCluster five = SimCluster.withBrokers(5);
        List<SimBroker> pair = List.of(five.broker(firstOfPair), five.broker(firstOfPair + 1));
        List<SimBroker> rest =
                five.brokers().stream().filter(broker -> !pair.contains(broker)).toList();
        five.runFor(1_000);

        pair.forEach(broker -> rest.forEach(broker::cutFrom));
        five.runFor(60_000);

        assertThat(five.stored().liveBrokers())
                .map(live -> five.broker(live.id()))
                .isEqualTo(rest);
    }

    @Test
    void brokerThatOnlyCannotHearIsFencedToo() {
        cluster.runFor(1_000);

        b.mute(a);
        controller.mute(a);

        assertThat(msUntilNextAck()).isLessThan(3_000);
    }

    @Test
    void brokersWhoseLoopsAreAllBusyDoNotLookDeadToEachOther() {
        cluster.runFor(1_000);

        cluster.brokers().forEach(broker -> broker.process().stallLoops());
        cluster.runFor(10_000);
        cluster.brokers().forEach(broker -> broker.process().resumeLoops());
        cluster.runFor(10_000);

        assertThat(orders.state().version()).isZero();
    }

    @Test
    void brokerThatFlapsIsHeldOffLongerEachTime() {
        List<Long> absences = new ArrayList<>();
        for (int flap = 0; flap < 4; flap++) {
            cluster.runFor(1_000);
            b.cutFrom(a);
            b.cutFrom(controller);
            cluster.runUntil(() -> isFenced(b));
            long fencedAt = cluster.nowMs();
            cluster.network().mendAll();
            cluster.runUntil(() -> !isFenced(b));
            absences.add(Math.round((cluster.nowMs() - fencedAt) / 1000.0));
        }

        assertThat(absences).containsExactly(1L, 2L, 4L, 8L);
    }

    private boolean isFenced(SimBroker broker) {
        return cluster.stored().member(broker.id()).orElseThrow().status() == BrokerState.Status.FENCED;
    }

    /** As a client that tries whoever leads every 10 ms. */
    private long msUntilNextAck() {
        long since = cluster.nowMs();
        List<Outcome<?>> attempts = new ArrayList<>();
        while (attempts.stream().noneMatch(Outcome::succeeded)) {
            assertThat(cluster.nowMs() - since).isLessThan(30_000);
            if (orders.state().leader().isPresent() && orders.leader().isRunning()) {
                attempts.add(orders.send(orders.leader(), Acks.ALL, "attempt"));
            }
            cluster.runFor(10);
        }
        return cluster.nowMs() - since;
    }
}
