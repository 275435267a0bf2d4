package io.tideline.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.ConsumerRecord;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.it.fixture.Neighbour;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestJava;
import io.tideline.it.fixture.TestTopic;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.testing.Eventually;
import io.tideline.v1.ProduceResult;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.xerial.snappy.Snappy;

/** A broker with eight loops meets records that are larger than its whole heap. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class InflationTest {
    private static final int LOOPS = 8;
    private static final int VALUE_BYTES = 80 << 20;
    private static final String MAX_BATCH_BYTES = Integer.toString(8 << 20);
    private static final int LENGTH = 8;
    private static final int CRC = 17;

    private final long now = System.currentTimeMillis();

    @AutoClose
    private TestCluster cluster;

    @BeforeAll
    void start(@TempDir Path directory) throws Exception {
        cluster = TestCluster.startOn(
                TestJava.with("-XX:TieredStopAtLevel=1", "-Xms64m", "-Xmx64m", "-Xmn16m"),
                directory,
                1,
                Map.of(
                        "num.network.threads",
                        Integer.toString(LOOPS),
                        "message.max.bytes",
                        MAX_BATCH_BYTES,
                        "log.cleaner.backoff.ms",
                        "50"));
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void largeRecordsAreTakenFoundAndCompacted(Compression codec) throws Exception {
        TestTopic topic = cluster.createTopic(1, Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "100"));
        ByteBuffer batch = new BatchBuilder(VALUE_BYTES + 1024)
                .append(now - 2, bytes("small"), bytes("old"), List.of())
                .append(now - 1, bytes("large"), new byte[VALUE_BYTES], List.of())
                .append(now, bytes("small"), bytes("new"), List.of())
                .build(codec);

        assertThat(produce(topic, batch).hasError()).isFalse();

        try (var consumer = cluster.consumer(Map.of())) {
            assertThat(consumer.offsetsForTimes(Map.of(topic.partition(0), now)))
                    .containsEntry(topic.partition(0), 2L);
        }
        Eventually.check(() -> assertThat(cluster.logOf(1)).contains("Compacted " + topic.name() + "-0"));
        List<ConsumerRecord> left = topic.read(0);
        assertThat(left).extracting(ConsumerRecord::offset).containsExactly(1L, 2L);
        assertThat(left.get(0).value().length).isEqualTo(VALUE_BYTES);
    }

    @Test
    void oneBareSnappyBlockIsTaken() throws Exception {
        ByteBuffer plain = largeValue(Compression.NONE);
        int recordBytes = plain.limit() - BatchView.HEADER_BYTES;
        ByteBuffer batch = ByteBuffer.allocate(BatchView.HEADER_BYTES + Snappy.maxCompressedLength(recordBytes));
        batch.put(0, largeValue(Compression.SNAPPY), 0, BatchView.HEADER_BYTES);
        batch.limit(BatchView.HEADER_BYTES
                + Snappy.compress(
                        plain.array(),
                        plain.arrayOffset() + BatchView.HEADER_BYTES,
                        recordBytes,
                        batch.array(),
                        BatchView.HEADER_BYTES));
        var crc = new CRC32C();
        crc.update(batch.duplicate().position(BatchView.CHECKSUM_FROM));
        batch.putInt(LENGTH, batch.limit() - LENGTH - Integer.BYTES).putInt(CRC, (int) crc.getValue());

        assertThat(produce(cluster.createTopic(1), batch).hasError()).isFalse();
    }

    @Test
    void keysLargerThanTheHeapAreCompacted() throws Exception {
        TestTopic topic = cluster.createTopic(1, Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "100"));
        byte[] key = new byte[VALUE_BYTES];
        ByteBuffer batch = new BatchBuilder(2 * VALUE_BYTES + 1024)
                .append(now, key, bytes("old"), List.of())
                .append(now, key, bytes("new"), List.of())
                .build(Compression.ZSTD);

        assertThat(produce(topic, batch).hasError()).isFalse();

        Eventually.check(() -> assertThat(cluster.logOf(1)).contains("Compacted " + topic.name() + "-0"));
        assertThat(topic.values(0)).containsExactly("new");
    }

    @Test
    void aNeighbourThatCompressesIsNotHeldUp() throws Exception {
        TestTopic flooded = cluster.createTopic(1);
        TestTopic quiet = cluster.createTopic(1);
        ByteBuffer batch = largeValue(Compression.GZIP);
        ExecutorService senders = Executors.newCachedThreadPool();
        try (Producer neighbour = cluster.producer(Map.of("compression.type", "gzip"));
                var uncompressed = new Neighbour(cluster)) {
            neighbour.send(quiet.record(0, "x".repeat(1000))).join();
            List<Future<ProduceResult>> flood = new ArrayList<>();
            for (int i = 0; i < 3 * LOOPS; i++) {
                flood.add(senders.submit(() -> produce(flooded, batch)));
            }
            while (!flood.stream().allMatch(Future::isDone)) {
                assertThat(neighbour.send(quiet.record(0, "x".repeat(1000)))).succeedsWithin(Duration.ofSeconds(2));
            }
            for (Future<ProduceResult> sent : flood) {
                assertThat(sent.get().hasError()).isFalse();
            }
            uncompressed.assertUndisturbed();
        } finally {
            senders.shutdownNow();
        }
    }

    @Test
    void aRecordOverTheTopicsLimitIsRefusedByName() {
        TestTopic topic = cluster.createTopic(1, Map.of("max.decompressed.message.bytes", "1000"));
        try (Producer producer = cluster.producer(Map.of("compression.type", "lz4"))) {
            producer.send(ProducerRecord.of(topic.name(), new byte[900])).join();

            assertThatThrownBy(() -> producer.send(ProducerRecord.of(topic.name(), new byte[1000]))
                            .join())
                    .hasMessageContaining("max.decompressed.message.bytes");
        }
    }

    private ByteBuffer largeValue(Compression codec) {
        return new BatchBuilder(VALUE_BYTES + 1024)
                .append(now, null, new byte[VALUE_BYTES], List.of())
                .build(codec);
    }

    /** Over a connection of its own. */
    private ProduceResult produce(TestTopic topic, ByteBuffer batch) throws Exception {
        return topic.produce(List.of(batch)).get(0);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
