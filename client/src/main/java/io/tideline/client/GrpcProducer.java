package io.tideline.client;

import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.client.TransactionException.Recovery;
import io.tideline.client.internal.producer.Outgoing;
import io.tideline.client.internal.producer.Pipeline;
import io.tideline.client.internal.producer.Receipt;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.record.RecordHeader;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** The {@link Producer} implementation, which adapts {@link Pipeline} to the public types. */
final class GrpcProducer implements Producer {
    /** The future of one send. It is also the send's callback, which saves an object for each record. */
    private static final class Send extends CompletableFuture<RecordMetadata> implements Receipt {
        private final long timestamp;

        Send(long timestamp) {
            this.timestamp = timestamp;
        }

        @Override
        public void stored(PartitionName partition, long offset, OptionalLong logAppendTime) {
            complete(new RecordMetadata(partition, offset, logAppendTime.orElse(timestamp)));
        }

        @Override
        public void failed(Failure failure) {
            completeExceptionally(Errors.translate(failure));
        }
    }

    private final Pipeline pipeline;

    GrpcProducer(Map<String, String> settings, MeterRegistry meters) {
        pipeline = new Pipeline(settings, meters);
    }

    @Override
    public CompletableFuture<RecordMetadata> send(ProducerRecord record) {
        long timestamp = record.timestamp().orElseGet(System::currentTimeMillis);
        Send send = new Send(timestamp);
        try {
            pipeline.send(
                    record.topic(),
                    new Outgoing(record.partition(), timestamp, record.key(), record.value(), headersOf(record), send));
        } catch (InterruptedException e) {
            send.completeExceptionally(
                    pipeline.isTransactional() ? Errors.interrupted(false, Recovery.ABORT) : Errors.interrupted(false));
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
        Errors.run(pipeline::flush);
    }

    @Override
    public void beginTransaction() {
        Errors.runInTransaction(pipeline.transactions()::begin, Recovery.RETRY, false);
    }

    @Override
    public void sendOffsets(Map<TopicPartition, Long> offsets, GroupMembership membership) {
        Errors.runInTransaction(
                () -> pipeline.transactions()
                        .sendOffsets(membership.group(), membership.committer(), Partitions.byName(offsets)),
                Recovery.ABORT,
                false);
    }

    @Override
    public void commitTransaction() {
        Errors.runInTransaction(pipeline.transactions()::commit, Recovery.RETRY, true);
    }

    @Override
    public void abortTransaction() {
        Errors.runInTransaction(pipeline.transactions()::abort, Recovery.RETRY, false);
    }

    @Override
    public void close(Duration timeout) {
        Errors.run(() -> pipeline.close(timeout));
    }

    @Override
    public void close() {
        close(ChronoUnit.FOREVER.getDuration());
    }
}
