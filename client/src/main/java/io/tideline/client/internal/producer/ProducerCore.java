package io.tideline.client.internal.producer;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.EventLoop;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.model.ApiException;
import io.tideline.v1.Acks;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The core of a producer, which implements send, flush and close on the callers' threads. */
public final class ProducerCore {
    private final ProducerSettings settings;
    private final ClusterConnection cluster;
    private final Sender sender;
    private final RecordAccumulator accumulator;
    private final BlockedLoopGuard guard;
    private final Runnable removeGauge;

    // This field and the next are null without a transactional id.
    private final @Nullable TransactionalSends transactionalSends;
    private final @Nullable TransactionManager transactions;

    private final AtomicBoolean closing = new AtomicBoolean();
    private final CountDownLatch stopped = new CountDownLatch(1);

    public ProducerCore(Map<String, String> given, MeterRegistry registry, @Nullable CustomPartitioner partitioner) {
        settings = new ProducerSettings(given, partitioner);
        cluster = new ClusterConnection(settings.connection, settings.deliveryTimeout);
        var meters = new ProducerMeters(registry, settings.connection.clientId());
        String id = settings.transactionalId.orElse(null);
        transactionalSends = id == null ? null : new TransactionalSends(id, settings.transactionTimeout);
        sender = new Sender(settings, cluster, meters, transactionalSends);
        accumulator = sender.accumulator();
        transactions = id == null || transactionalSends == null
                ? null
                : new TransactionManager(id, cluster, accumulator, transactionalSends);
        guard = new BlockedLoopGuard(cluster.loop(), settings.deliveryTimeout, this::unfinished);
        removeGauge = meters.watch(accumulator.pool());
    }

    /**
     * Queues a record. Failures go to the record's callback, except that an interrupted send throws and is not queued.
     */
    public void send(String topic, PendingRecord record) throws InterruptedException {
        if (accumulator.isClosed()) {
            throw RecordAccumulator.closedError();
        }
        if (transactionalSends == null) {
            enqueue(topic, record);
        } else {
            enqueueInTransaction(topic, record, transactionalSends);
        }
    }

    private void enqueueInTransaction(String topic, PendingRecord record, TransactionalSends sends)
            throws InterruptedException {
        OngoingTransaction transaction;
        try {
            transaction = sends.admitWrite();
        } catch (TransactionFailure failure) {
            accumulator.fail(record, failure);
            return;
        }
        try {
            enqueue(topic, record.withCallback(sends.callbackFor(transaction, record.callback())));
        } catch (InterruptedException | RuntimeException e) {
            transaction.markAbortable(new ApiException(ErrorCode.TRANSACTION_ABORTABLE, "A send was cut short: " + e));
            transaction.release();
            throw e;
        }
    }

    private void enqueue(String topic, PendingRecord given) throws InterruptedException {
        PendingRecord record =
                cluster.loop().inEventLoop() ? given.withCallback(guard.watched(given.callback())) : given;
        try {
            checkSize(record);
            accumulator.topic(topic).send(record);
        } catch (ApiException failure) {
            accumulator.fail(record, failure);
        }
    }

    private void checkSize(PendingRecord record) {
        int bytes = record.sizeAlone();
        if (bytes > settings.maxRecordBytes) {
            throw new ApiException(
                    ErrorCode.BATCH_TOO_LARGE,
                    "The record takes %d bytes, but %s is %d. Raise that, and the topic's max.message.bytes if need be."
                            .formatted(
                                    bytes,
                                    settings.maxRecordBytes == settings.bufferBytes
                                            ? "buffer.memory"
                                            : "max.request.size",
                                    settings.maxRecordBytes));
        }
    }

    /** The thread on which callbacks run. */
    public EventLoop loop() {
        return cluster.loop();
    }

    public boolean isTransactional() {
        return transactions != null;
    }

    public TransactionManager transactions() {
        if (transactions == null) {
            throw new IllegalStateException("Transactions need a producer with a transactional.id.");
        }
        return transactions;
    }

    public void flush() throws InterruptedException {
        if (cluster.loop().inEventLoop()) {
            throw new IllegalStateException("A callback cannot flush: it runs on the thread that it would wait for.");
        }
        accumulator.beginFlush();
        try {
            CountDownLatch done = new CountDownLatch(1);
            settled().thenRun(done::countDown);
            guard.await(done, Long.MAX_VALUE);
        } finally {
            accumulator.endFlush();
        }
    }

    private List<SendCallback> unfinished() {
        return accumulator.topics().stream()
                .flatMap(topic -> topic.unfinished().stream())
                .toList();
    }

    private CompletableFuture<Void> settled() {
        return CompletableFuture.allOf(
                accumulator.topics().stream().map(TopicQueue::settled).toArray(CompletableFuture<?>[]::new));
    }

    /**
     * Closes the producer. In a callback, or on an interrupt, it does not wait, and the event loop finishes closing.
     * So does a loop that a callback still blocks when the time is up, if it ever goes on.
     */
    public void close(Duration timeout) throws InterruptedException {
        if (closing.compareAndSet(false, true)) {
            accumulator.close();
            accumulator.beginFlush();
            cluster.post(() -> drainAndStop(TimeUnit.NANOSECONDS.convert(timeout)));
        }
        if (!cluster.loop().inEventLoop() && guard.await(stopped, TimeUnit.NANOSECONDS.convert(timeout))) {
            cluster.close();
        }
    }

    private void drainAndStop(long timeoutNanos) {
        CompletableFuture<Void> over = new CompletableFuture<>();
        Runnable end = () -> over.complete(null);
        over.thenRun(() -> cluster.post(this::stop));
        cluster.loop().schedule(end, timeoutNanos, TimeUnit.NANOSECONDS);
        if (transactions != null) {
            // The abort only unblocks consumers sooner, so the wait is short. The coordinator aborts on timeout anyway.
            if (timeoutNanos > 0) {
                transactions.abandon().whenComplete((answer, failure) -> end.run());
            }
            cluster.loop().schedule(end, settings.connection.setupTimeout().toNanos(), TimeUnit.NANOSECONDS);
            return;
        }
        settled()
                .thenRun(() -> cluster.post(() -> {
                    if (settings.acks == Acks.ACKS_NONE) {
                        sender.finishStreams().thenRun(end);
                        cluster.loop()
                                .schedule(
                                        end,
                                        settings.connection.requestTimeout().toNanos(),
                                        TimeUnit.NANOSECONDS);
                    } else {
                        end.run();
                    }
                }));
    }

    private void stop() {
        try {
            sender.stop(new ApiException(
                    ErrorCode.TIMED_OUT, "The producer was closed before this record had its result."));
            removeGauge.run();
            cluster.close();
        } finally {
            stopped.countDown();
        }
    }
}
