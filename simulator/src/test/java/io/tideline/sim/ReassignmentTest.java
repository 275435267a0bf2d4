package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.coordinator.cluster.image.DecommissionState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.replication.Acks;
import io.tideline.replication.state.PartitionState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Replicas change brokers. D, which is also the controller, holds nothing at first. */
class ReassignmentTest extends Story {
    private static final long SLOWLY = 100_000;
    private static final String TEN_KB = "x".repeat(10_000);

    private final SimBroker d = controller;

    @Test
    void theLeaderMovesAwayWithItsRecordsAndDestroysItsLog() throws IOException {
        orders.produce(Acks.ALL, "paid");

        move(orders, d, b, c);
        awaitArrival(orders, d, b, c);
        orders.produce(Acks.ALL, "shipped");

        assertThat(orders.isLedBy(d)).isTrue();
        assertThat(orders.consume()).containsExactly("paid", "shipped");
        assertThat(a.disk().list(Path.of("/data"))).noneMatch(folder -> folder.startsWith("orders"));
    }

    @Test
    void whatWasDurableBeforeAMoveSurvivesAPowerLossJustAfterIt() {
        SimPartition lone = cluster.createPartition("lone", Map.of(), a);
        fill(lone, 20);
        a.stop();
        a.startAndJoin();

        move(lone, b);
        awaitArrival(lone, b);
        b.losePower();
        b.startAndJoin();
        cluster.runUntil(() -> lone.isLedBy(b));

        assertThat(lone.valuesOn(b).size()).isEqualTo(20);
    }

    @Test
    void aSingleReplicaTakesWritesWhileItWaitsForTwoMore() {
        SimPartition lone = cluster.createPartition("lone", Map.of(), a);
        b.stop();
        c.stop();

        move(lone, a, b, c);
        cluster.runFor(100);
        lone.produce(Acks.ALL, "paid");
        assertThat(lone.state().isUnderReplicated()).isFalse();

        b.startAndJoin();
        c.startAndJoin();
        awaitArrival(lone, a, b, c);
        assertThat(lone.state().minInSync()).isEqualTo(2);
        assertThat(lone.valuesOn(c)).containsExactly("paid");
    }

    @Test
    void aDeadBrokerIsReplacedAndDestroysItsLogWhenItReturns() {
        leaveBehind(c, "paid");

        move(orders, a, b, d);
        cluster.runUntil(() -> orders.state().reassignment().isEmpty());
        assertThat(orders.state().released()).containsExactly(c.id());

        c.startAndJoin();
        awaitArrival(orders, a, b, d);
        assertThat(c.process().logs().stored()).isEmpty();
    }

    @Test
    void aBrokerThatIsGivenAPartitionBackStartsFromNothing() {
        orders.produce(Acks.ALL, "paid");
        c.stop();
        move(orders, a, b, d);
        cluster.runUntil(() -> orders.state().reassignment().isEmpty());
        move(orders, a, b, c);

        c.start();
        cluster.runUntil(() -> orders.state().released().isEmpty());
        assertThat(orders.logOn(c)).isEmpty();

        awaitArrival(orders, a, b, c);
        assertThat(orders.valuesOn(c)).containsExactly("paid");
    }

    @Test
    void aReleaseFromAnOldCopyOfZooKeeperSetsANewerLogAside() throws IOException {
        c.stop();
        move(orders, a, b);
        PartitionState backup = orders.state();
        assertThat(backup.released()).containsExactly(c.id());
        c.startAndJoin();
        move(orders, c);
        awaitArrival(orders, c);
        orders.produce(Acks.ALL, "paid");
        c.stop();

        orders.store(backup);
        c.startAndJoin();
        cluster.runUntil(() -> orders.state().released().isEmpty());

        assertThat(c.disk().list(Path.of("/data"))).anyMatch(folder -> folder.endsWith("-stray"));
    }

    @Test
    void oldReplicasStayWhileLettingThemGoWouldLeaveFewerInSync() {
        leaveBehind(b, "paid");

        move(orders, a, b);
        cluster.runFor(5_000);
        assertThat(orders.state().isr()).containsExactly(a.id(), c.id());

        b.startAndJoin();
        awaitArrival(orders, a, b);
    }

    @Test
    void cancellingDropsTheCopyThatWasUnderWay() {
        fill(orders, 50);
        moveSlowly(orders, d, b, c);
        cluster.runFor(1_000);

        move(orders, a, b, c);

        assertThat(orders.state().reassignment()).isEmpty();
        awaitArrival(orders, a, b, c);
        assertThat(d.process().logs().stored()).isEmpty();
    }

    @Test
    void movesFromOneLeaderShareItsThrottle() {
        SimPartition other = cluster.createPartition("other", Map.of(), a, b, c);
        fill(orders, 25);
        fill(other, 25);

        moveSlowly(orders, a, b, d);
        moveSlowly(other, a, b, d);
        cluster.runFor(4_000);
        assertThat(orders.state().reassignment()).isPresent();
        assertThat(other.state().reassignment()).isPresent();

        cluster.runFor(2_000);
        assertThat(orders.state().reassignment()).isEmpty();
        assertThat(other.state().reassignment()).isEmpty();
    }

    @Test
    void aMoveEndsThoughProducersAreFasterThanItsThrottle() {
        fill(orders, 20);
        moveSlowly(orders, a, b, d);
        cluster.runFor(100);

        for (int tick = 0; tick < 150; tick++) {
            orders.send(a, Acks.ALL, TEN_KB);
            cluster.runFor(20);
        }

        assertThat(orders.state().replicas()).containsExactly(a.id(), b.id(), d.id());
    }

    @Test
    void theNextControllerAndTheNextLeaderFinishAMove() {
        fill(orders, 30);
        moveSlowly(orders, d, b, c);
        cluster.runFor(1_000);

        controller.kill();
        a.kill();
        controller.startAndJoin();
        a.startAndJoin();

        awaitArrival(orders, d, b, c);
        assertThat(orders.valuesOn(d)).hasSize(30);
    }

    @Test
    void aDrainedBrokerLeadsOnlyWhenNobodyElseCan() {
        withdraw(a, Optional.of(DecommissionState.DRAINED));
        cluster.runUntil(() -> orders.isLedBy(b));
        assertThat(orders.state().isr()).contains(a.id());

        b.stop();
        cluster.runUntil(() -> orders.isLedBy(c));
        c.stop();
        cluster.runUntil(() -> orders.isLedBy(a));

        b.startAndJoin();
        cluster.runUntil(() -> orders.isLedBy(b));
    }

    @Test
    void anUncleanElectionPrefersADrainedReplicaToOneThatIsStillBeingAdded() {
        orders.produce(Acks.ALL, "paid");
        leaveBehind(c, "shipped");
        a.kill();
        b.kill();
        cluster.runUntil(() -> orders.state().leader().isEmpty());
        c.startAndJoin();
        withdraw(c, Optional.of(DecommissionState.DRAINED));
        move(orders, d, c);

        cluster.apply((topics, reply) -> topics.elect(ElectLeaders.Kind.UNCLEAN, List.of(orders.name()), reply));

        cluster.runUntil(() -> orders.state().reassignment().isEmpty());
        assertThat(orders.valuesOn(d)).containsExactly("paid");
    }

    @Test
    void aRetiredBrokerIsGivenNothingUntilItIsBackInService() {
        withdraw(d, Optional.of(DecommissionState.RETIRED));

        assertThat(requestMove(orders, OptionalLong.empty(), d, b, c).failure()).hasMessageContaining("decommissioned");
        MetadataImage grown = cluster.apply((topics, reply) -> topics.growTo("orders", 9, List.of(), reply));
        assertThat(grown.topic("orders").partitions())
                .noneMatch(state -> state.replicas().contains(d.id()));

        withdraw(d, Optional.empty());
        move(orders, d, b, c);
        awaitArrival(orders, d, b, c);
    }

    private static void fill(SimPartition partition, int batches) {
        for (int i = 0; i < batches; i++) {
            partition.produce(Acks.ALL, TEN_KB);
        }
    }

    private void move(SimPartition partition, SimBroker... to) {
        requestMove(partition, OptionalLong.empty(), to).result();
    }

    private void moveSlowly(SimPartition partition, SimBroker... to) {
        requestMove(partition, OptionalLong.of(SLOWLY), to).result();
    }

    private Outcome<MetadataImage> requestMove(SimPartition partition, OptionalLong rate, SimBroker... to) {
        return cluster.change((topics, reply) -> topics.move(Map.of(partition.name(), idsOf(to)), rate, reply));
    }

    private void withdraw(SimBroker broker, Optional<DecommissionState> decommission) {
        cluster.apply((topics, reply) -> topics.withdraw(broker.id(), decommission, reply));
    }

    private void awaitArrival(SimPartition partition, SimBroker... at) {
        cluster.runUntil(() -> partition.state().replicas().equals(idsOf(at))
                && partition.state().reassignment().isEmpty()
                && partition.state().released().isEmpty()
                && partition.isFullyInSync());
    }

    private static List<Integer> idsOf(SimBroker... brokers) {
        return Stream.of(brokers).map(SimBroker::id).toList();
    }
}
