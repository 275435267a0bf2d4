package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.tideline.log.Log;
import io.tideline.log.write.AppendInfo;
import io.tideline.replication.Acks;
import io.tideline.replication.manager.Replica;
import io.tideline.replication.stream.PieceLimits;
import io.tideline.testing.TestBatches;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Large batches on their way between brokers. A broker here puts together one at a time. */
class PiecesTest {
    private static final int LAG_LIMIT_MS = 2_000;
    private static final String LARGE = large('a');

    private final SimCluster cluster = start();
    private final SimBroker a = cluster.broker(2);
    private final SimBroker b = cluster.broker(3);
    private final SimBroker c = cluster.broker(4);
    private final SimPartition orders = cluster.createPartition("orders", Map.of(), a, b, c);

    @Test
    void aBatchThatTakesLongerThanTheLagLimitDropsNoFollowerAndHoldsUpNoNeighbour() {
        SimPartition neighbour = cluster.createPartition("neighbour", Map.of(), a, b, c);
        cluster.network().delayUpTo(100_000);
        long startMs = cluster.nowMs();
        int version = orders.state().version();

        Outcome<AppendInfo> write = orders.send(a, Acks.ALL, LARGE);
        while (!write.isDone()) {
            assertThat(cluster.runFor(500, neighbour.send(a, Acks.ALL, "small")::succeeded))
                    .isTrue();
        }

        assertThat(write.succeeded()).isTrue();
        assertThat(cluster.nowMs() - startMs).isGreaterThan(2 * LAG_LIMIT_MS);
        assertThat(orders.state().version()).isEqualTo(version);
        assertAllHold(LARGE);
    }

    @Test
    void aBatchStartsAgainAfterAReconnection() {
        Outcome<AppendInfo> write = sendHalfWay();

        cluster.network().reset(b.id());

        assertThat(cluster.await(write).succeeded()).isTrue();
        assertAllHold(LARGE);
    }

    @Test
    void piecesFromADeposedLeaderNeverMeetItsSuccessorsAtTheSameOffset() {
        Outcome<AppendInfo> write = sendHalfWay();

        orders.moveLeaderTo(b);
        orders.produce(Acks.ALL, large('b'));

        assertThat(write.failure()).isNotNull();
        assertAllHold(large('b'));
    }

    @Test
    void aDeadLeadersBatchGivesUpItsMemoryToOneThatWaits() {
        SimPartition other = cluster.createPartition("other", Map.of(), b, c);
        sendHalfWay();
        Outcome<AppendInfo> waiting = other.send(b, Acks.ALL, LARGE);
        cluster.runFor(5);

        a.kill();

        assertThat(cluster.runFor(1_000, waiting::succeeded)).isTrue();
        assertThat(other.valuesOn(c)).containsExactly(LARGE);
        assertThat(orders.valuesOn(c)).isEmpty();
    }

    @Test
    void batchesOfManyPartitionsTakeTurnsAtAFollowersMemory() {
        List<SimPartition> partitions = IntStream.range(0, 5)
                .mapToObj(i -> cluster.createPartition("topic" + i, Map.of(), i % 2 == 0 ? a : b, c))
                .toList();
        cluster.always(() -> assertThat(reassemblyBytes(c)).isLessThan(2 * LARGE.length()));
        List<Outcome<AppendInfo>> writes = new ArrayList<>();

        partitions.forEach(partition -> writes.add(partition.send(partition.leader(), Acks.ALL, LARGE)));

        cluster.runUntil(() -> writes.stream().allMatch(Outcome::succeeded));
        assertThat(partitions)
                .allSatisfy(partition -> assertThat(partition.valuesOn(c)).containsExactly(LARGE));
    }

    @Test
    void aFollowerThatIsShortOfMemoryAsksAgain() {
        b.process().failNextAllocation();

        orders.produce(Acks.ALL, LARGE);

        assertAllHold(LARGE);
    }

    @Test
    void memoryThatIsAllocatedAfterItsSubscriptionEndedIsGivenBack() {
        c.process().overloadDisk();
        orders.send(a, Acks.ALL, LARGE);
        cluster.runUntil(() -> reassemblyBytes(c) > 0);
        cluster.runFor(5);

        orders.moveLeaderTo(b);
        assertThat(reassemblyBytes(c)).isPositive();
        c.process().resumeDisk();

        orders.produce(Acks.ALL, large('b'));
        assertAllHold(large('b'));
    }

    @Test
    void aFollowerThatFailsAsABatchIsAnnouncedClaimsNoMemory() {
        orders.produce(Acks.ALL, "trimmed", "kept");
        cluster.runFor(500);
        Log leaders = orders.leadersLog();
        Replica leader = orders.replicaOn(a).orElseThrow();
        // With its log closed, C fails on moving its start, which comes in the same chunk as the announcement.
        assertThatCode(() -> c.process().logs().delete(orders.name())).doesNotThrowAnyException();

        leader.loop().execute(() -> {
            assertThatCode(() -> leaders.advanceStartOffset(1)).doesNotThrowAnyException();
            leader.leader().appender().append(TestBatches.of(LARGE), Acks.ALL, 30_000, new Outcome<>());
        });

        cluster.runUntil(() -> !orders.state().isr().contains(c.id()));
        cluster.runFor(1_000);
        assertThat(reassemblyBytes(c)).isZero();
    }

    @Test
    void aReplicaOnANewDiskCopiesLargeAndSmallBatches() {
        orders.produce(Acks.ALL, "before", LARGE, large('b'), "after");

        c.kill();
        c.replaceDisk();
        c.startAndJoin();

        assertAllHold("before", LARGE, large('b'), "after");
    }

    private Outcome<AppendInfo> sendHalfWay() {
        Outcome<AppendInfo> write = orders.send(a, Acks.ALL, LARGE);
        cluster.runUntil(() -> reassemblyBytes(b) > 0 && reassemblyBytes(c) > 0);
        cluster.runFor(20);
        assertThat(orders.valuesOn(b)).isEmpty();
        assertThat(orders.valuesOn(c)).isEmpty();
        return write;
    }

    private void assertAllHold(String... values) {
        cluster.runUntil(orders::isFullyInSync);
        for (SimBroker broker : List.of(a, b, c)) {
            assertThat(orders.valuesOn(broker)).containsExactly(values);
            assertThat(reassemblyBytes(broker)).isZero();
        }
    }

    static double reassemblyBytes(SimBroker broker) {
        return broker.process()
                .meters()
                .get("tideline.memory.used.bytes")
                .tag("budget", "large_batches")
                .gauge()
                .value();
    }

    private static String large(char letter) {
        return String.valueOf(letter).repeat(80_000);
    }

    private static SimCluster start() {
        var cluster = new SimCluster(1, 4, Map.of("replica.lag.time.max.ms", Integer.toString(LAG_LIMIT_MS)));
        cluster.network().usePieceLimits(new PieceLimits(1_000, 100, 1));
        cluster.brokers().forEach(SimBroker::startAndJoin);
        return cluster;
    }
}
