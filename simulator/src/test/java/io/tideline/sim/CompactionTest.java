package io.tideline.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.record.RecordCursor;
import io.tideline.replication.Acks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CompactionTest extends Story {
    private SimPartition table = cluster.createPartition(
            "table",
            Map.of(
                    "cleanup.policy", "compact",
                    "segment.bytes", "1024",
                    "delete.retention.ms", "1000",
                    "min.cleanable.dirty.ratio", "0.01"),
            a,
            b,
            c);

    // S6
    @Test
    void tombstoneOutlastsTheCopyOfAReplicaThatIsAway() {
        put("k", "secret");
        c.stop();
        cluster.runFor(50);
        put("k", null);
        fillSegments();
        cluster.runFor(120_000);
        assertThat(valuesOfK(a)).containsExactly("tombstone");

        table.rejoin(c);
        assertThat(valuesOfK(c)).as("C's cleaner has yet to run").containsExactly("secret", "tombstone");
        cluster.runUntil(() -> !valuesOfK(c).contains("secret"));
        assertThat(valuesOfK(a)).containsExactly("tombstone");

        fillSegments();
        cluster.runFor(120_000);

        assertThat(List.of(a, b, c))
                .allSatisfy(broker -> assertThat(valuesOfK(broker)).isEmpty());
    }

    @Test
    void maxCompactionLagErasesAValueOnEveryReplicaOfAnIdlePartition() {
        table = cluster.createPartition(
                "people", Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "60000"), a, b, c);
        put("k", "secret");
        put("k", null);

        cluster.runFor(60_000 + 2 * 15_000 + 1_000);

        assertThat(List.of(a, b, c))
                .allSatisfy(broker -> assertThat(valuesOfK(broker)).containsExactly("tombstone"));
    }

    // S7
    @Test
    void emptyFollowerCopiesACompactedLogWithItsGaps() {
        put("k", "old");
        put("k", "new");
        fillSegments();
        cluster.runUntil(() -> valuesOfK(a).size() == 1);

        c.replaceDisk();
        table.rejoin(c);
        table.moveLeaderTo(c);

        assertThat(valuesOfK(c)).containsExactly("new");
        assertThat(cluster.resultOf(table.fetch(c, 0, 0))).startsWith("new");
    }

    @Test
    void recordWithoutAKeyIsRefused() {
        assertThat(cluster.await(table.send(a, Acks.ALL, "no key")).failure()).hasMessageContaining("has no key");
    }

    @Test
    void oneBrokersCleanerTakesALiveBackoff() {
        cluster.alterSettings(SettingsOwner.broker(b.id()), Map.of("log.cleaner.backoff.ms", "600000"), Set.of());
        cluster.runFor(20_000);
        put("k", "old");
        put("k", "new");
        fillSegments();

        cluster.runFor(60_000);

        assertThat(valuesOfK(a)).containsExactly("new");
        assertThat(valuesOfK(b)).containsExactly("old", "new");
    }

    @Test
    void aShorterBackoffEndsThePauseOfALongOne() {
        cluster.alterSettings(SettingsOwner.ALL_BROKERS, Map.of("log.cleaner.backoff.ms", "86400000"), Set.of());
        cluster.runFor(20_000);
        put("k", "old");
        put("k", "new");
        fillSegments();

        cluster.alterSettings(SettingsOwner.ALL_BROKERS, Map.of(), Set.of("log.cleaner.backoff.ms"));
        cluster.runFor(20_000);

        assertThat(valuesOfK(a)).containsExactly("new");
    }

    private void fillSegments() {
        for (int i = 0; i < 60; i++) {
            put("filler", "value " + i);
        }
    }

    private void put(String key, String value) {
        BatchBuilder batch = new BatchBuilder(256);
        batch.append(
                1_700_000_000_000L + cluster.nowMs(),
                key.getBytes(UTF_8),
                value == null ? null : value.getBytes(UTF_8),
                List.of());
        cluster.resultOf(table.send(a, Acks.ALL, batch.build(Compression.NONE)));
    }

    private List<String> valuesOfK(SimBroker broker) {
        List<String> values = new ArrayList<>();
        for (BatchView batch : table.batchesOn(broker)) {
            RecordCursor records = RecordCursor.over(batch);
            while (records.next()) {
                if (new String(records.keyBytes(), UTF_8).equals("k")) {
                    values.add(records.valueBytes() == null ? "tombstone" : new String(records.valueBytes(), UTF_8));
                }
            }
        }
        return values;
    }
}
