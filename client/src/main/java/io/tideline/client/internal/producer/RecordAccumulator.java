package io.tideline.client.internal.producer;

import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.Wakeup;
import io.tideline.model.ApiException;
import io.tideline.model.TopicNames;
import io.tideline.v1.ErrorCode;
import java.util.Collection;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The record accumulator, shared by callers' threads and the event loop: the queues, their memory and the wake-up. */
final class RecordAccumulator {
    private final ProducerSettings settings;
    private final ClusterConnection cluster;
    private final ProducerMeters meters;
    private final BufferPool pool;
    private final Wakeup wakeup;
    private final Map<String, TopicQueue> topics = new ConcurrentHashMap<>();
    private final Queue<BatchQueue> announcedPartitions = new ConcurrentLinkedQueue<>();
    private final Queue<TopicQueue> announcedTopics = new ConcurrentLinkedQueue<>();
    private final AtomicInteger flushes = new AtomicInteger();
    private volatile @Nullable ApiException lastError;
    private volatile boolean closed;

    /**
     * @param senderPass the sender's pass, which the event loop runs when it is woken
     */
    RecordAccumulator(
            ProducerSettings settings, ClusterConnection cluster, ProducerMeters meters, Runnable senderPass) {
        this.settings = settings;
        this.cluster = cluster;
        this.meters = meters;
        this.pool = new BufferPool(settings.bufferBytes, settings.batchBytes);
        this.wakeup = new Wakeup(cluster, senderPass);
    }

    ProducerSettings settings() {
        return settings;
    }

    ProducerMeters meters() {
        return meters;
    }

    BufferPool pool() {
        return pool;
    }

    Wakeup wakeup() {
        return wakeup;
    }

    /** @throws ApiException if no topic can have this name */
    TopicQueue topic(String name) {
        TopicQueue queue = topics.get(name);
        if (queue != null) {
            return queue;
        }
        TopicNames.check(name);
        return topics.computeIfAbsent(name, n -> new TopicQueue(n, this));
    }

    Collection<TopicQueue> topics() {
        return topics.values();
    }

    /** @throws ApiException if there is no room in time */
    void reserve(int bytes) throws InterruptedException {
        boolean onLoop = cluster.loop().inEventLoop();
        if (onLoop ? pool.reserveNow(bytes) : pool.reserve(bytes, settings.maxBlockMs, wakeup::wake)) {
            return;
        }
        ApiException cause = lastError;
        throw new ApiException(
                ErrorCode.TIMED_OUT,
                "The record was not sent: buffer.memory (%d bytes) is full, and %s. %s"
                        .formatted(
                                settings.bufferBytes,
                                onLoop
                                        ? "a send from a callback cannot wait"
                                        : "stayed so for " + settings.maxBlockMs + " ms (max.block.ms)",
                                cause == null
                                        ? "Send more slowly, or raise these settings."
                                        : "Last cause: " + cause.getMessage()));
    }

    /** Records the latest error that keeps batches from being sent, or null once one has been sent. */
    void setLastError(@Nullable ApiException failure) {
        lastError = failure;
    }

    void fail(PendingRecord record, ApiException failure) {
        meters.failed(1, failure);
        record.callback().failed(failure);
    }

    void announce(BatchQueue queue) {
        announcedPartitions.add(queue);
    }

    void announce(TopicQueue queue) {
        announcedTopics.add(queue);
        wakeup.wake();
    }

    @Nullable
    BatchQueue pollPartition() {
        return announcedPartitions.poll();
    }

    @Nullable
    TopicQueue pollTopic() {
        return announcedTopics.poll();
    }

    void beginFlush() {
        flushes.incrementAndGet();
        wakeup.wake();
    }

    void endFlush() {
        flushes.decrementAndGet();
    }

    /** Whether someone is waiting for the batches, so that they should not linger. */
    boolean shouldSkipLinger() {
        return flushes.get() > 0 || pool.isExhausted();
    }

    void close() {
        closed = true;
    }

    /**
     * Throws if the producer is closed. Queues call this under their own lock, which closing takes afterwards, so no
     * record is added unnoticed. The event loop is exempt, because it still appends records that were accepted before.
     */
    void checkOpen() {
        if (closed && !cluster.loop().inEventLoop()) {
            throw closedError();
        }
    }

    boolean isClosed() {
        return closed;
    }

    static IllegalStateException closedError() {
        return new IllegalStateException("The producer is closed.");
    }
}
