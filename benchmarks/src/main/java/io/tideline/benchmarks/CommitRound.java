package io.tideline.benchmarks;

import io.tideline.chaos.load.Latencies;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Await;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Producers that each begin a transaction as soon as their last has committed, and the check of what they wrote. */
final class CommitRound {
    private static final int VALUE_BYTES = 100;

    private final Latencies latencies = new Latencies();

    /** By producer. Each counts a first transaction, which connects and is not timed. */
    private final long[] commits;

    private long elapsedNanos;

    CommitRound(int producers) {
        this.commits = new long[producers];
    }

    /** @param writers makes one for a transactional id */
    void write(Duration length, Function<String, TransactionWriter> writers) throws InterruptedException {
        List<TransactionWriter> opened = new ArrayList<>();
        ExecutorService threads = Executors.newFixedThreadPool(commits.length);
        try {
            for (int producer = 0; producer < commits.length; producer++) {
                opened.add(writers.apply("producer-" + producer));
                commitNext(opened.get(producer), producer);
            }
            long start = System.nanoTime();
            List<Future<?>> running = IntStream.range(0, commits.length)
                    .<Future<?>>mapToObj(producer ->
                            threads.submit(() -> commitUntil(start + length.toNanos(), opened.get(producer), producer)))
                    .toList();
            for (Future<?> thread : running) {
                thread.get();
            }
            elapsedNanos = System.nanoTime() - start;
        } catch (ExecutionException e) {
            throw new CommandFailure("A transaction failed: " + e.getCause(), e);
        } finally {
            threads.shutdownNow();
            opened.forEach(TransactionWriter::close);
        }
    }

    private void commitUntil(long endNanos, TransactionWriter writer, int producer) {
        for (long begun = System.nanoTime(); begun - endNanos < 0; begun = System.nanoTime()) {
            commitNext(writer, producer);
            latencies.recordSince(begun);
        }
    }

    private void commitNext(TransactionWriter writer, int producer) {
        writer.commit(valueOf(producer, commits[producer]++));
    }

    /** Every partition must give {@code read_committed} each producer's transactions intact, once and in order. */
    void verify(String kafkaAddresses, String topic) throws InterruptedException {
        long[][] read = new long[Workload.PARTITIONS][commits.length];
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                kafkaAddresses,
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest");
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(IntStream.range(0, Workload.PARTITIONS)
                    .mapToObj(partition -> new TopicPartition(topic, partition))
                    .toList());
            Await.until("every committed record to be read", () -> {
                for (var records = consumer.poll(Duration.ofMillis(200));
                        !records.isEmpty();
                        records = consumer.poll(Duration.ofMillis(200))) {
                    records.forEach(record -> checkIsNext(record, read[record.partition()]));
                }
                return Stream.of(read).allMatch(counts -> Arrays.equals(counts, commits));
            });
        }
    }

    private static void checkIsNext(ConsumerRecord<byte[], byte[]> record, long[] read) {
        int producer = ByteBuffer.wrap(record.value()).getInt();
        if (producer < 0
                || producer >= read.length
                || !Arrays.equals(record.value(), valueOf(producer, read[producer]++))) {
            throw new CommandFailure("Offset %d of partition %d is damaged, repeated or out of order."
                    .formatted(record.offset(), record.partition()));
        }
    }

    private static byte[] valueOf(int producer, long transaction) {
        return ByteBuffer.allocate(VALUE_BYTES)
                .putInt(producer)
                .putLong(transaction)
                .array();
    }

    double commitsPerSecond() {
        return (Arrays.stream(commits).sum() - commits.length) * 1e9 / elapsedNanos;
    }

    Latencies latencies() {
        return latencies;
    }
}
