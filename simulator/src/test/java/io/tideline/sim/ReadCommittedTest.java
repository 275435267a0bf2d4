package io.tideline.sim;

import static io.tideline.testing.TestBatches.transactional;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.Log;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import io.tideline.replication.Acks;
import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a {@code read_committed} consumer gets, from whichever replica leads. */
class ReadCommittedTest extends Story {
    private static final long PRODUCER = 7;
    private static final Map<String, String> COMPACTED = Map.of(
            "cleanup.policy", "compact",
            "segment.bytes", "1024",
            "delete.retention.ms", "1000",
            "min.cleanable.dirty.ratio", "0.01");

    private final FakeCoordinator coordinator = new FakeCoordinator(cluster, controller);

    // T8a
    @Test
    void waitingConsumerWakesOnlyWhenTheMarkerIsCommitted() {
        cluster.await(coordinator.send(orders, transactional(PRODUCER, 0, 0, "paid")));
        orders.produce(Acks.ALL, "plain");
        var read = orders.fetchCommitted(0, 60_000);

        c.pause();
        var marker = coordinator.end(orders, new TransactionEnd(PRODUCER, (short) 1, 0, true, true), 0);
        cluster.runFor(300);
        assertThat(orders.logOn(a).orElseThrow().endOffset()).isEqualTo(3);
        assertThat(marker.isDone()).isFalse();
        assertThat(read.isDone()).isFalse();

        c.resume();
        cluster.runFor(100);
        assertThat(marker.succeeded()).isTrue();
        assertThat(read.result()).containsExactly("paid", "plain");
    }

    // T8b
    @Test
    void fetchInsideAnAbortedTransactionLearnsOfAMarkerSegmentsLater() {
        var small = cluster.createPartition("small", Map.of("segment.bytes", "1024"), a, b, c);
        cluster.await(coordinator.send(small, transactional(PRODUCER, 0, 0, "aborted")));
        cluster.await(coordinator.send(small, transactional(PRODUCER, 0, 1, "aborted")));
        fill(small);
        coordinator.finish(small, PRODUCER, 0, false);
        fill(small);

        b.kill();
        small.rejoin(b);
        for (SimBroker leader : List.of(b, c, a)) {
            small.moveLeaderTo(leader);
            assertThat(cluster.resultOf(small.fetchCommitted(1, 0)))
                    .contains("filler")
                    .doesNotContain("aborted");
        }
    }

    // T2
    @Test
    void truncatedAbortNoLongerHidesATransaction() {
        cluster.await(coordinator.send(orders, transactional(PRODUCER, 0, 0, "paid")));
        a.mute(b);
        a.mute(c);
        coordinator.end(orders, new TransactionEnd(PRODUCER, (short) 1, 0, false, true), 0);
        cluster.runFor(50);
        assertThat(orders.logOn(a).orElseThrow().endOffset()).isEqualTo(2);
        orders.moveLeaderTo(b);
        a.unmute(b);
        a.unmute(c);
        cluster.runUntil(orders::isFullyInSync);
        assertThat(orders.logOn(a).orElseThrow().lastStableOffset()).isZero();

        coordinator.finish(orders, PRODUCER, 0, true);
        orders.moveLeaderTo(a);

        assertThat(cluster.resultOf(orders.fetchCommitted(0, 1_000))).containsExactly("paid");
    }

    // S5
    @Test
    void valueThatIsLaterAbortedSupersedesNothing() {
        var table = cluster.createPartition("table", COMPACTED, a, b, c);
        put(table, 0, "committed");
        coordinator.finish(table, PRODUCER, 0, true);
        fill(table);
        put(table, 1, "aborted");
        fill(table);
        cluster.runFor(120_000);
        assertThat(table.valuesOn(a)).contains("committed", "aborted");

        coordinator.finish(table, PRODUCER, 1, false);
        fill(table);
        cluster.runFor(120_000);

        assertThat(table.valuesOn(a)).contains("committed").doesNotContain("aborted");
        assertThat(markersOn(table, a)).extracting(EndTxnMarker::commit).containsExactly(true);
        assertThat(cluster.resultOf(table.fetchCommitted(0, 0))).contains("committed");
    }

    // S6
    @Test
    void markerOutlastsTheCopyOfAReplicaThatIsAway() {
        var table = cluster.createPartition("table", COMPACTED, a, b, c);
        put(table, 0, "aborted");
        c.stop();
        cluster.runFor(50);
        coordinator.finish(table, PRODUCER, 0, false);
        fill(table);
        cluster.runFor(120_000);
        assertThat(table.valuesOn(a)).doesNotContain("aborted");
        assertThat(markersOn(table, a)).hasSize(1);

        table.rejoin(c);
        table.moveLeaderTo(c);
        Log log = table.logOn(c).orElseThrow();
        assertThat(log.lastStableOffset()).isEqualTo(log.endOffset());
        assertThat(cluster.resultOf(table.fetchCommitted(0, 0))).doesNotContain("aborted");

        fill(table);
        cluster.runFor(120_000);
        assertThat(List.of(a, b, c))
                .allSatisfy(broker -> assertThat(markersOn(table, broker)).isEmpty());
    }

    @Test
    void commitMarkerGoesFromEveryReplicaSomePassesAfterItsRecords() {
        var table = cluster.createPartition("table", COMPACTED, a, b, c);
        put(table, 0, "old");
        coordinator.finish(table, PRODUCER, 0, true);
        put(table, 1, "new");
        coordinator.finish(table, PRODUCER, 1, true);

        for (int pass = 0; pass < 6; pass++) {
            fill(table);
            cluster.runFor(60_000);
        }

        assertThat(List.of(a, b, c)).allSatisfy(broker -> {
            assertThat(table.valuesOn(broker)).contains("new").doesNotContain("old");
            assertThat(markersOn(table, broker)).hasSize(1);
        });
    }

    private void put(SimPartition partition, int epoch, String value) {
        cluster.resultOf(coordinator.send(
                partition, keyed("k", value).buildTransactional(Compression.NONE, PRODUCER, epoch, 0)));
    }

    private void fill(SimPartition partition) {
        for (int i = 0; i < 30; i++) {
            ByteBuffer batch = keyed("other", "filler").build(Compression.NONE);
            cluster.resultOf(partition.send(partition.leader(), Acks.ALL, batch));
        }
    }

    private static BatchBuilder keyed(String key, String value) {
        return new BatchBuilder(0).append(TestBatches.TIMESTAMP, key.getBytes(UTF_8), value.getBytes(UTF_8), List.of());
    }

    private static List<EndTxnMarker> markersOn(SimPartition partition, SimBroker broker) {
        return partition.batchesOn(broker).stream()
                .flatMap(batch -> EndTxnMarker.of(batch).stream())
                .toList();
    }
}
