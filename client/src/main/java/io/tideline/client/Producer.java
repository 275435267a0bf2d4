package io.tideline.client;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * The producer, which writes records. It is thread-safe, and fastest when threads share it.
 *
 * <p>With the default settings a record is stored once, on every in-sync replica, and in the order in which it was sent
 * to its partition, whatever the producer had to retry.
 *
 * <p>With a {@code transactional.id}, every send belongs to a transaction, and every failure is a
 * {@link TransactionException}. Any thread may send, but the calls that begin a transaction, add offsets and end it
 * must not overlap, nor come from a callback. A call out of order is an {@link IllegalStateException}, and changes
 * nothing.
 */
public interface Producer extends AutoCloseable {
    /**
     * Creates a producer, which connects on first use.
     *
     * @param settings {@code bootstrap.servers}, and any others that docs/client.md lists
     * @throws TidelineException if a setting is unknown, missing or has a bad value
     */
    static Producer create(Map<String, String> settings) {
        return create(settings, new CompositeMeterRegistry());
    }

    /** As {@link #create(Map)}, reporting to {@code meters}. */
    static Producer create(Map<String, String> settings, MeterRegistry meters) {
        return PublicExceptions.call(() -> new GrpcProducer(settings, meters, null));
    }

    /** As {@link #create(Map)}, with {@code partitioner} to place the records that name no partition. */
    static Producer create(Map<String, String> settings, Partitioner partitioner) {
        return create(settings, new CompositeMeterRegistry(), partitioner);
    }

    /** As {@link #create(Map, Partitioner)}, reporting to {@code meters}. */
    static Producer create(Map<String, String> settings, MeterRegistry meters, Partitioner partitioner) {
        Objects.requireNonNull(partitioner, "partitioner");
        return PublicExceptions.call(() -> new GrpcProducer(settings, meters, partitioner));
    }

    /**
     * Queues a record. Blocks only while {@code buffer.memory} is used up, for at most {@code max.block.ms}.
     *
     * <p>Every failure arrives through the future, as a {@link TidelineException} that says whether the record may have
     * been stored. The futures of a partition's queued records complete in order, on the producer's network thread, so
     * a callback must not block. It may call {@code send}, which never blocks there, but {@code join} or {@code get} on
     * an unfinished send throws an {@link IllegalStateException}. If it waits for anything else for {@code
     * delivery.timeout.ms}, the sends that callbacks have made fail. Cancelling a future does not stop its record.
     *
     * @throws IllegalStateException if the producer is closed, or is transactional and has no transaction open
     */
    CompletableFuture<RecordMetadata> send(ProducerRecord record);

    /**
     * Sends what is queued without lingering, and waits until every earlier send has succeeded or failed. Failures are
     * reported by the futures alone.
     *
     * @throws IllegalStateException if called from a send's callback
     */
    void flush();

    /**
     * Opens a transaction. The first call takes over the {@code transactional.id}: it fences any earlier producer, and
     * waits until that one's last transaction is committed or aborted. Later calls ask no broker. {@code
     * transaction.timeout.ms} runs from the first write.
     */
    void beginTransaction();

    /**
     * Makes a group's offsets part of the transaction, and waits until they are stored.
     *
     * @param offsets for each partition, one past the last record dealt with
     * @param membership from the {@link Consumer} that read the records
     */
    void sendOffsets(Map<TopicPartition, Long> offsets, GroupMembership membership);

    /**
     * Flushes, and commits unless a send has failed. Returns once the decision is replicated. Consumers see the records a
     * moment later.
     */
    void commitTransaction();

    /** Fails the sends that have no result yet, and hides the others from {@code read_committed} consumers for good. */
    void abortTransaction();

    /**
     * Flushes for at most {@code timeout}, fails the sends that are left, and disconnects. An open transaction is aborted
     * instead of flushed. If there is no time for that, it stays open until its own timeout.
     */
    void close(Duration timeout);

    /** Flushes, which {@code delivery.timeout.ms} bounds, or aborts an open transaction. Then disconnects. */
    @Override
    void close();
}
