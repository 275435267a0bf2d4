package io.tideline.sim;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.disk.SimDisk;
import io.tideline.log.format.OffsetCheckpoint;
import io.tideline.replication.Acks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BackgroundFlushTest extends Story {
    @Test
    void ackWaitsForNoFsyncAndEveryReplicaMakesOneASecondLater() {
        orders.produce(Acks.ALL, "paid");

        cluster.runFor(900);
        assertThat(flushedOffsets(a, b, c)).containsOnly(0L);
        assertThat(unsyncedAgeMs(a)).isBetween(900.0, 910.0);

        cluster.runFor(150);
        assertThat(flushedOffsets(a, b, c)).containsOnly(1L);
        assertThat(unsyncedAgeMs(a)).isZero();
    }

    @Test
    void firstRecordOfANewPartitionSurvivesAPowerLossOnEveryBrokerASecondLater() {
        orders.produce(Acks.ALL, "paid");
        cluster.runFor(1_050);

        cluster.brokers().forEach(SimBroker::losePower);
        cluster.brokers().forEach(SimBroker::start);
        cluster.runUntil(orders::isFullyInSync);

        assertThat(orders.consume()).containsExactly("paid");
    }

    @Test
    void idlePartitionCostsNoFsync() {
        orders.produce(Acks.ALL, "paid");
        cluster.runFor(5_000);
        long syncs = a.disk().syncs();

        cluster.runFor(60_000);

        assertThat(a.disk().syncs()).isEqualTo(syncs);
    }

    @Test
    void bothEndsOfALostStreamFlushAtOnce() {
        orders.produce(Acks.ALL, "paid");

        cluster.network().reset(b.id());
        cluster.runFor(30);

        assertThat(flushedOffsets(a, b)).containsOnly(1L);
        assertThat(flushedOffsets(c)).containsOnly(0L);
    }

    @Test
    void brokersFlushAtOnceWhenOneThatSharesNoPartitionLeavesTheCluster() {
        SimPartition pair = cluster.createPartition("pair", Map.of(), controller, a);
        pair.produce(Acks.ALL, "paid");

        c.pause();
        c.process().zooKeeper().expire();
        cluster.runFor(100);

        assertThat(pair.logOn(controller).orElseThrow().flushedOffset()).isEqualTo(1);
    }

    @Test
    void brokersFlushAtOnceWhenTheySuspectAPeerEvenWithoutZooKeeper() {
        SimCluster watchful = SimCluster.withBrokers(3);
        SimPartition pair = watchful.createPartition("pair", Map.of(), watchful.broker(1), watchful.broker(2));
        pair.produce(Acks.ALL, "paid");

        watchful.brokers().forEach(SimBroker::cutFromZooKeeper);
        watchful.broker(3).kill();
        watchful.runFor(100);

        assertThat(pair.leadersLog().flushedOffset()).isEqualTo(1);
    }

    @Test
    void failedFsyncIsNeverRepeatedAndAnotherReplicaLeads() {
        List<Path> attempts = new ArrayList<>();
        a.disk()
                .failWhen((operation, path) ->
                        operation == SimDisk.Operation.SYNC && path.toString().endsWith(".log") && attempts.add(path));
        orders.produce(Acks.ALL, "paid");

        cluster.runUntil(() -> orders.hasLeaderOtherThan(a));
        cluster.runFor(10_000);

        assertThat(attempts).hasSize(1);
        assertThat(orders.consume()).containsExactly("paid");
    }

    @Test
    void checkpointedHighWatermarkIsNeverAboveWhatIsSynced() throws IOException {
        SimCluster lazy = SimCluster.withBrokers(2, Map.of("log.flush.background.interval.ms", "10000"));
        SimBroker leader = lazy.broker(1);
        SimPartition slow = lazy.createPartition("slow", Map.of(), leader, lazy.broker(2));
        slow.produce(Acks.ALL, "paid");

        lazy.runFor(9_000);
        assertThat(OffsetCheckpoint.HIGH_WATERMARK.read(leader.disk(), Path.of("/data")))
                .containsEntry(slow.name(), 0L);

        lazy.runFor(4_000);
        assertThat(OffsetCheckpoint.HIGH_WATERMARK.read(leader.disk(), Path.of("/data")))
                .containsEntry(slow.name(), 1L);
    }

    private List<Long> flushedOffsets(SimBroker... brokers) {
        return Stream.of(brokers)
                .map(broker -> orders.logOn(broker).orElseThrow().flushedOffset())
                .toList();
    }

    private static double unsyncedAgeMs(SimBroker broker) {
        return broker.process()
                .meters()
                .get("tideline.log.unsynced.age")
                .timeGauge()
                .value(MILLISECONDS);
    }
}
