package io.tideline.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tideline.client.TidelineException.Code;
import io.tideline.client.fake.FakeBroker;
import io.tideline.client.fake.FakePartition;
import io.tideline.record.BatchView;
import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConsumerTest extends ClientTestBase {
    private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
    private static final Duration LONG = Duration.ofMinutes(1);
    private static final String EARLIEST = "auto.offset.reset=earliest";

    private final FakePartition orders = cluster.createTopic("orders", 1).get(0);
    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    private Consumer consumer;
    private Gauge buffered;

    private void start(String... settings) {
        consumer = Consumer.create(cluster.settings(settings), meters);
        buffered = meters.get("tideline.consumer.buffer.bytes").gauge();
        consumer.assign(List.of(ORDERS));
    }

    @AfterEach
    void everyBufferIsReleased() {
        consumer.close();
        assertThat(buffered.value()).isZero();
    }

    private List<String> read(int count) {
        List<String> values = new ArrayList<>();
        while (values.size() < count) {
            consumer.poll(LONG).forEach(record -> values.add(new String(record.value(), UTF_8)));
        }
        return values;
    }

    /** A batch as only a broker would write it. */
    private static ByteBuffer rewritten(UnaryOperator<ByteBuffer> change, String... values) {
        ByteBuffer batch = change.apply(TestBatches.of(values));
        BatchView.of(batch).setProducer(BatchView.NO_PRODUCER, -1, -1);
        return batch;
    }

    @Test
    void readsBackEveryFieldThatWasProduced() {
        var headers = List.of(new Header("trace", bytes("7")), new Header("trace", null));
        try (Producer producer = Producer.create(cluster.settings("compression.type=lz4"))) {
            producer.send(ProducerRecord.of("orders", bytes("k"), null)
                    .withTimestamp(42)
                    .withHeaders(headers));
        }
        start(EARLIEST);

        ConsumerRecord record = consumer.poll(LONG).get(0);

        assertThat(record.topicPartition()).isEqualTo(ORDERS);
        assertThat(record.key()).isEqualTo(bytes("k"));
        assertThat(record.value()).isNull();
        assertThat(record.timestamp()).isEqualTo(42);
        assertThat(record.headers()).isEqualTo(headers);
    }

    @Test
    void startsAtTheEndByDefault() {
        orders.append("old");
        start();
        assertThat(consumer.position(ORDERS)).isEqualTo(1);
        orders.append("new");
        assertThat(read(1)).containsExactly("new");
    }

    @Test
    void seeksIntoABatchAndDropsWhatWasPrefetched() {
        orders.append("a", "b", "c", "d", "e");
        start(EARLIEST, "max.poll.records=2");
        assertThat(read(1)).containsExactly("a", "b");
        assertThat(consumer.position(ORDERS)).isEqualTo(2);

        consumer.seek(ORDERS, 3);
        assertThat(read(2)).containsExactly("d", "e");
        consumer.seekToBeginning(List.of(ORDERS));
        assertThat(read(1)).containsExactly("a", "b");
    }

    // S7
    @Test
    void passesGapsMarkersAndEmptiedBatches() {
        orders.put(3, rewritten(batch -> batch.putInt(23, 4), "kept"));
        orders.put(10, rewritten(batch -> batch.putShort(21, (short) 0x30), "marker"));
        orders.put(11, TestBatches.of("last"));
        orders.put(12, rewritten(batch -> batch.slice(0, 61).putInt(8, 49).putInt(57, 0), "x", "y"));
        start(EARLIEST, "max.partition.fetch.bytes=1");

        assertThat(read(2)).containsExactly("kept", "last");
        await().until(() -> consumer.poll(Duration.ZERO).isEmpty() && consumer.position(ORDERS) == 14);
    }

    @Test
    void stopsAtDamageUntilItIsSoughtPast() {
        orders.append("good");
        ByteBuffer damaged = TestBatches.of("damaged");
        orders.put(1, damaged.put(damaged.limit() - 3, (byte) '!'));
        orders.append("after");
        start(EARLIEST);

        assertThat(read(1)).containsExactly("good");
        for (int i = 0; i < 2; i++) {
            TidelineException failure = failureOf(() -> consumer.poll(LONG));
            assertThat(failure.code()).isEqualTo(Code.CORRUPT_DATA);
            assertThat(failure).hasMessageContaining("orders-0 cannot be read at offset 1");
        }
        consumer.seek(ORDERS, 2);
        assertThat(read(1)).containsExactly("after");
    }

    @Test
    void aSeekOutOfRangeIsAnErrorWhateverTheResetPolicy() {
        start(EARLIEST);
        consumer.seek(ORDERS, 99);
        assertThat(failureOf(() -> consumer.poll(LONG)).code()).isEqualTo(Code.OFFSET_OUT_OF_RANGE);
    }

    @Test
    void skipsTrimmedRecordsOnlyIfAskedTo() {
        start(EARLIEST);
        try (Consumer strict = Consumer.create(cluster.settings())) {
            strict.assign(List.of(ORDERS));
            assertThat(List.of(strict.position(ORDERS), consumer.position(ORDERS)))
                    .containsOnly(0L);
            orders.append("trimmed");
            orders.append("kept");
            orders.trimTo(1);

            assertThat(failureOf(() -> strict.poll(LONG)).code()).isEqualTo(Code.OFFSET_OUT_OF_RANGE);
            assertThat(read(1)).containsExactly("kept");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"earliest", "latest"})
    void goesBackForTheRecordsThatReplacedLostOnes(String reset) {
        start("auto.offset.reset=" + reset);
        readUpToALoss();

        assertThat(read(2)).containsExactly("new 1", "new 2");
    }

    @Test
    void withoutAResetPolicyLostRecordsAreAnErrorUntilASeek() {
        start();
        readUpToALoss();
        consumer.pause(List.of(ORDERS));
        consumer.resume(List.of(ORDERS));

        assertThat(failureOf(() -> consumer.poll(LONG)).code()).isEqualTo(Code.OFFSET_OUT_OF_RANGE);
        assertThat(failureOf(() -> consumer.poll(LONG)).code()).isEqualTo(Code.OFFSET_OUT_OF_RANGE);
        consumer.seek(ORDERS, 1);
        assertThat(read(2)).containsExactly("new 1", "new 2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPositionAtTheEndIsCheckedBeforeAnythingWasRead(boolean sought) {
        start("auto.offset.reset=latest");
        orders.append("kept");
        orders.append("lost");
        if (sought) {
            consumer.seekToEnd(List.of(ORDERS));
        } else {
            await().until(() -> consumer.poll(Duration.ZERO).isEmpty()
                    && cluster.broker(1).fetchRequests.get() > 0);
        }
        orders.loseFrom(1);
        orders.append("new 1", "new 2");

        assertThat(read(2)).containsExactly("new 1", "new 2");
    }

    @Test
    void aSeekBackToRetryARecordIsStillChecked() {
        start("auto.offset.reset=latest");
        consumer.seek(ORDERS, 0);
        List.of("kept", "lost", "failed").forEach(orders::append);
        read(3);
        consumer.seek(ORDERS, 2);
        orders.loseFrom(1);
        orders.append("new 1", "new 2");

        assertThat(read(2)).containsExactly("new 1", "new 2");
    }

    @Test
    void aSeekAfterAReportedLossIsTakenAsItIs() {
        start();
        readUpToALoss();
        assertThat(failureOf(() -> consumer.poll(LONG))).hasMessageContaining("from offset 1 on");

        consumer.seek(ORDERS, 2);

        assertThat(read(1)).containsExactly("new 2");
    }

    @Test
    void goesBackToWhereALostEpochBeganAndNotOnlyToWhereTheOldLeadersLogEnds() {
        start("auto.offset.reset=latest");
        consumer.seek(ORDERS, 0);
        orders.append("kept");
        orders.moveTo(1);
        orders.append("lost 1", "lost 2", "lost 3");
        read(4);
        orders.fallBackToEpochZero(1, "tail 1", "tail 2");
        orders.append("new");

        assertThat(read(3)).containsExactly("tail 1", "tail 2", "new");
    }

    @Test
    void aRecordHasTheMetadataOfItsBatch() {
        start();
        consumer.seek(ORDERS, 0);
        orders.moveTo(1);
        try (Producer producer = Producer.create(cluster.settings("compression.type=gzip"))) {
            producer.send(ProducerRecord.of("orders", bytes("a")));
        }
        long producerId = orders.batches().get(0).producerId();

        assertThat(consumer.poll(LONG))
                .map(ConsumerRecord::batch)
                .containsExactly(new BatchMetadata(1, producerId, 0, "gzip", false, false));
    }

    private void readUpToALoss() {
        consumer.seek(ORDERS, 0);
        orders.append("kept");
        orders.append("lost");
        assertThat(read(2)).containsExactly("kept", "lost");
        orders.loseFrom(1);
        orders.append("new 1", "new 2");
    }

    // Z8
    @Test
    void neverCarriesAPositionIntoANewTopicOfTheSameName() {
        orders.append("old");
        start();
        consumer.seek(ORDERS, 0);
        read(1);
        cluster.createTopic("orders", 1).get(0).append("first", "second");

        assertThat(failureOf(() -> consumer.poll(LONG))).hasMessageContaining("created again");
        consumer.seek(ORDERS, 0);
        assertThat(read(2)).containsExactly("first", "second");
    }

    @Test
    void followsLeadersThatMoveDieOrFreeze() {
        start(EARLIEST);
        List<Runnable> faults = List.of(
                () -> {},
                () -> orders.moveTo(2),
                () -> {
                    cluster.broker(2).kill();
                    orders.moveTo(3);
                },
                () -> {
                    cluster.broker(3).freeze();
                    orders.moveTo(1);
                },
                () -> {
                    cluster.brokers().forEach(FakeBroker::kill);
                    assertThat(consumer.poll(Duration.ofMillis(50))).isEmpty();
                    cluster.broker(1).start();
                });
        for (int i = 0; i < faults.size(); i++) {
            faults.get(i).run();
            orders.append("after fault " + i);
            assertThat(read(1)).containsExactly("after fault " + i);
        }
    }

    @Test
    void prefetchIsBoundedAndSharedAmongPartitions() {
        for (FakePartition partition : cluster.createTopic("wide", 6)) {
            numbers(0, 100).forEach(i -> partition.append("x".repeat(900)));
        }
        start(EARLIEST, "fetch.max.bytes=24000", "max.poll.records=1");
        consumer.assign(consumer.partitionsFor("wide"));
        consumer.poll(LONG);
        await().until(() -> buffered.value() > 22_000);
        assertThat(cluster.brokers().stream()
                        .mapToInt(broker -> broker.fetchedBytes.get())
                        .sum())
                .isLessThan(24_000);

        List<Integer> served = new ArrayList<>();
        while (served.size() < 23) {
            consumer.poll(LONG).forEach(record -> served.add(record.partition()));
        }
        assertThat(served).contains(0, 1, 2, 3, 4, 5);
    }

    @Test
    void readsOnWhenEachBatchExceedsTheWholePrefetch() {
        for (FakePartition partition : cluster.createTopic("wide", 6)) {
            numbers(0, 20).forEach(partition::append);
        }
        start(EARLIEST, "fetch.max.bytes=1");
        consumer.assign(consumer.partitionsFor("wide"));
        assertThat(read(120)).hasSize(120);
    }

    @Test
    void findsOffsetsWithoutAnAssignment() {
        orders.append("a");
        orders.append("b", "c");
        orders.trimTo(1);
        start();
        consumer.assign(List.of());
        assertThat(consumer.beginningOffsets(List.of(ORDERS))).isEqualTo(Map.of(ORDERS, 1L));
        assertThat(consumer.endOffsets(List.of(ORDERS))).isEqualTo(Map.of(ORDERS, 3L));
        assertThat(consumer.offsetsForTimes(Map.of(ORDERS, TestBatches.TIMESTAMP)))
                .isEqualTo(Map.of(ORDERS, 1L));
        assertThatIllegalStateException().isThrownBy(() -> consumer.seek(ORDERS, 0));
    }

    @Test
    void namesWhatItCannotRead() {
        start("auto.offset.reset=none");
        assertThat(failureOf(() -> consumer.poll(LONG))).hasMessageContaining("no position");
        for (var missing : List.of(new TopicPartition("nope", 0), new TopicPartition("orders", 1))) {
            consumer.assign(List.of(missing));
            consumer.seek(missing, 0);
            assertThat(failureOf(() -> consumer.poll(LONG)).code()).isEqualTo(Code.UNKNOWN_TOPIC_OR_PARTITION);
        }
    }

    @Test
    void wakeupEndsOnePoll() {
        start(EARLIEST);
        CompletableFuture.runAsync(consumer::wakeup);
        assertThat(consumer.poll(LONG)).isEmpty();
        orders.append("a");
        assertThat(consumer.poll(LONG)).hasSize(1);
    }
}
