package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Await;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** One producer with its default settings, which writes to each partition in turn, on schedule however late the acks are. */
final class PacedWriter implements AutoCloseable {
    /** Each partition gets a record this often, unless that would exceed {@link #MAX_RATE}. */
    private static final Duration INTERVAL = Duration.ofMillis(10);

    private static final int MAX_RATE = 4_000;

    private interface Send {
        void to(int partition, byte[] value, Driver.Outcome outcome);
    }

    private final Contender contender;
    private final int partitions;
    private final Send send;
    private final Runnable flush;
    private final Runnable abandon;
    private final AckGaps gaps;
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private volatile @Nullable Throwable failure;

    /** Belongs to the clock's thread until that has ended. */
    private long sent;

    private PacedWriter(Contender contender, int partitions, Send send, Runnable flush, Runnable abandon) {
        this.contender = contender;
        this.partitions = partitions;
        this.send = send;
        this.flush = flush;
        this.abandon = abandon;
        this.gaps = new AckGaps(partitions, System.nanoTime());
    }

    static PacedWriter ofTideline(String addresses, String topic, int partitions) {
        return ofTideline(
                addresses, topic, IntStream.range(0, partitions).boxed().toList());
    }

    /** Writes to these partitions only. */
    static PacedWriter ofTideline(String addresses, String topic, List<Integer> partitions) {
        Producer producer = Producer.create(Map.of("bootstrap.servers", addresses));
        Send send = (partition, value, outcome) -> producer.send(
                        ProducerRecord.of(topic, value).withPartition(partitions.get(partition)))
                .whenComplete((metadata, failure) -> outcome.completed(failure));
        return new PacedWriter(
                Contender.TIDELINE, partitions.size(), send, producer::flush, () -> producer.close(Duration.ZERO));
    }

    static PacedWriter ofKafka(Contender contender, String addresses, String topic, int partitions) {
        var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", addresses), new ByteArraySerializer(), new ByteArraySerializer());
        Send send = (partition, value, outcome) -> producer.send(
                new org.apache.kafka.clients.producer.ProducerRecord<>(topic, partition, null, value),
                (metadata, failure) -> outcome.completed(failure));
        return new PacedWriter(contender, partitions, send, producer::flush, () -> producer.close(Duration.ZERO));
    }

    Contender contender() {
        return contender;
    }

    void start() {
        long periodNanos = Math.max(INTERVAL.toNanos() / partitions, TimeUnit.SECONDS.toNanos(1) / MAX_RATE);
        clock.scheduleAtFixedRate(this::sendNext, 0, periodNanos, TimeUnit.NANOSECONDS);
    }

    /** @throws CommandFailure once a write has failed */
    AckGaps gaps() {
        requireNoFailure();
        return gaps;
    }

    /** Stops writing, and returns the number of records, all of which are then acknowledged. */
    long finish() throws InterruptedException {
        clock.shutdown();
        Await.until("the last write", clock::isTerminated);
        flush.run();
        requireNoFailure();
        return sent;
    }

    @Override
    public void close() {
        clock.shutdownNow();
        abandon.run();
    }

    private void sendNext() {
        int partition = (int) (sent % partitions);
        long sentAt = System.nanoTime();
        try {
            send.to(partition, Ledger.value(contender, sent++), failed -> {
                if (failed == null) {
                    gaps.onAck(partition, sentAt, System.nanoTime());
                } else {
                    failure = failed;
                }
            });
        } catch (RuntimeException e) {
            failure = e;
        }
    }

    private void requireNoFailure() {
        Throwable cause = failure;
        if (cause != null) {
            throw new CommandFailure("%s: a write failed: %s".formatted(contender, cause.getMessage()), cause);
        }
    }
}
