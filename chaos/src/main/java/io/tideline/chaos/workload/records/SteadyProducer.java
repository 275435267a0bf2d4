package io.tideline.chaos.workload.records;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tideline.chaos.history.History;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.client.TidelineException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A producer that sends numbered records to each partition in turn, on schedule, however late the acks are. */
final class SteadyProducer {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final int RECORDS_PER_TICK = 2;
    /** The limit is for each partition, so that a stuck one cannot fill the producer's buffer and stop the others. */
    private static final int MAX_UNANSWERED = 10_000;

    private final int id;
    private final Producer producer;
    private final List<PartitionHistory> histories;
    private final History history;
    private final long[] sent;
    private final AtomicLongArray answered;
    private long nextTickNanos = System.nanoTime();

    /**
     * @param histories by partition
     */
    SteadyProducer(int id, Producer producer, List<PartitionHistory> histories, History history) {
        this.id = id;
        this.producer = producer;
        this.histories = histories;
        this.history = history;
        this.sent = new long[histories.size()];
        this.answered = new AtomicLongArray(histories.size());
    }

    void tick() {
        LockSupport.parkNanos(nextTickNanos - System.nanoTime());
        nextTickNanos = Math.max(nextTickNanos + TICK_NANOS, System.nanoTime() - 10 * TICK_NANOS);
        for (int partition = 0; partition < sent.length; partition++) {
            for (int i = 0; i < RECORDS_PER_TICK && sent[partition] - answered.get(partition) < MAX_UNANSWERED; i++) {
                send(partition);
            }
        }
    }

    /** Completes when the outcome is in the history. */
    @CanIgnoreReturnValue
    CompletableFuture<PartitionHistory.Outcome> send(int partition) {
        var record = new RecordId(id, partition, sent[partition]++);
        long sentMs = history.nowMs();
        long sentNanos = System.nanoTime();
        return producer.send(ProducerRecord.of(
                                RecordsWorkload.TOPIC, record.toString().getBytes(US_ASCII))
                        .withPartition(partition))
                .handle((metadata, failure) -> {
                    PartitionHistory.Outcome outcome = outcomeOf(failure);
                    long nowMs = history.nowMs();
                    if (failure == null) {
                        history.traffic()
                                .onAck(
                                        RecordsWorkload.TOPIC + "-" + partition,
                                        nowMs,
                                        TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - sentNanos));
                    } else {
                        history.traffic().onFailure();
                    }
                    histories
                            .get(partition)
                            .add(new PartitionHistory.Send(
                                    record,
                                    outcome,
                                    failure == null ? metadata.offset().orElse(-1) : -1,
                                    sentMs,
                                    nowMs));
                    answered.incrementAndGet(partition);
                    return outcome;
                });
    }

    /** Every send has its outcome when this returns. */
    void close(Duration patience) {
        producer.close(patience);
    }

    private static PartitionHistory.Outcome outcomeOf(@Nullable Throwable failure) {
        if (failure == null) {
            return PartitionHistory.Outcome.ACKED;
        }
        return failure instanceof TidelineException known && !known.isOutcomeUnknown()
                ? PartitionHistory.Outcome.FAILED
                : PartitionHistory.Outcome.UNKNOWN;
    }
}
