package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Latencies;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Await;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Producers that each begin a transaction as soon as their last has committed, and the check of what they wrote. */
final class CommitRound {
    private static final int VALUE_BYTES = 100;

    private final Latencies latencies = new Latencies();

    /** The commits of each producer, including a first one that connects and is not timed. */
    private final long[] commits;

    private long elapsedNanos;

    CommitRound(int producers) {
        this.commits = new long[producers];
    }

    /**
     * @param writers creates the producer for a transactional id
     */
    void write(Duration length, Function<String, TransactionWriter> writers) throws InterruptedException {
        List<TransactionWriter> opened = new ArrayList<>();

        try {
            for (int producer = 0; producer < commits.length; producer++) {
                opened.add(writers.apply("producer-" + producer));
                commitNext(opened.get(producer), producer);
            }
            long start = System.nanoTime();
            var running = IntStream.range(0, commits.length)
                    .mapToObj(producer -> BackgroundTask.start(
                            "A transaction",
                            Executors.callable(
                                    () -> commitUntil(start + length.toNanos(), opened.get(producer), producer))))
                    .toList();
            for (BackgroundTask<Object> task : running) {
                task.result();
            }
            elapsedNanos = System.nanoTime() - start;
        } finally {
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
        long[][] read = new long[BenchmarkWorkload.PARTITIONS][commits.length];
        var driver = new KafkaDriver(
                Map.of("bootstrap.servers", kafkaAddresses, "isolation.level", "read_committed"), Map.of());
        try (Driver.Reader reader = driver.openReader(topic)) {
            Await.until("every committed record to be read", () -> {
                do {
                    reader.poll(
                            Duration.ofMillis(200),
                            (partition, key, value) -> checkIsNext(partition, value, read[partition]));
                } while (!reader.isAtEnd());
                return Stream.of(read).allMatch(counts -> Arrays.equals(counts, commits));
            });
        }
    }

    private static void checkIsNext(int partition, byte @Nullable [] value, long[] read) {
        int producer = value == null ? -1 : ByteBuffer.wrap(value).getInt();
        if (producer < 0 || producer >= read.length || !Arrays.equals(value, valueOf(producer, read[producer]++))) {
            throw new CommandFailure(
                    "A record of partition %d is damaged, repeated or out of order.".formatted(partition));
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
