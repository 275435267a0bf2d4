package io.tideline.client;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.EventLoop;
import io.tideline.client.TransactionException.Recovery;
import io.tideline.client.internal.producer.PendingRecord;
import io.tideline.client.internal.producer.ProducerCore;
import io.tideline.client.internal.producer.SendCallback;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.record.RecordHeader;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The {@link Producer} implementation, which adapts {@link ProducerCore} to the public types. */
final class GrpcProducer implements Producer {
    /** The future of one send. It is also the send's callback, which saves an object for each record. */
    private static final class Send extends NetworkFuture<RecordMetadata> implements SendCallback {
        private final long timestamp;

        Send(EventLoop loop, long timestamp) {
            super(loop);
            this.timestamp = timestamp;
        }

        @Override
        public void stored(PartitionName partition, long offset, OptionalLong logAppendTime) {
            complete(new RecordMetadata(partition, offset, logAppendTime.orElse(timestamp)));
        }

        @Override
        public void failed(ApiException failure) {
            completeExceptionally(PublicExceptions.translate(failure));
        }

        @Override
        public void abandon(ApiException failure) {
            failed(failure);
        }
    }

    private final ProducerCore core;

    GrpcProducer(Map<String, String> settings, MeterRegistry meters, @Nullable Partitioner partitioner) {
        core = new ProducerCore(
                settings,
                meters,
                partitioner == null
                        ? null
                        : (topic, record, partitions) ->
                                partitioner.partition(topic, record.key(), record.value(), partitions));
    }

    @Override
    public CompletableFuture<RecordMetadata> send(ProducerRecord record) {
        long timestamp = record.timestamp().orElseGet(System::currentTimeMillis);
        Send send = new Send(core.loop(), timestamp);
        try {
            core.send(
                    record.topic(),
                    new PendingRecord(
                            record.partition(), timestamp, record.key(), record.value(), headersOf(record), send));
        } catch (InterruptedException e) {
            send.completeExceptionally(
                    core.isTransactional()
                            ? PublicExceptions.interrupted(false, Recovery.ABORT)
                            : PublicExceptions.interrupted(false));
        }
        return send;
    }

    private static List<RecordHeader> headersOf(ProducerRecord record) {
        return record.headers().isEmpty()
                ? List.of()
                : record.headers().stream()
                        .map(header -> RecordHeader.of(header.keyBytes(), header.value()))
                        .toList();
    }

    @Override
    public void flush() {
        PublicExceptions.run(core::flush);
    }

    @Override
    public void beginTransaction() {
        PublicExceptions.runInTransaction(core.transactions()::begin, Recovery.RETRY, false);
    }

    @Override
    public void sendOffsets(Map<TopicPartition, Long> offsets, GroupMembership membership) {
        PublicExceptions.runInTransaction(
                () -> core.transactions()
                        .sendOffsets(membership.group(), membership.identity(), membership.withEpochs(offsets)),
                Recovery.ABORT,
                false);
    }

    @Override
    public void commitTransaction() {
        PublicExceptions.runInTransaction(core.transactions()::commit, Recovery.RETRY, true);
    }

    @Override
    public void abortTransaction() {
        PublicExceptions.runInTransaction(core.transactions()::abort, Recovery.RETRY, false);
    }

    @Override
    public void close(Duration timeout) {
        PublicExceptions.run(() -> core.close(timeout));
    }

    @Override
    public void close() {
        close(ChronoUnit.FOREVER.getDuration());
    }
}
