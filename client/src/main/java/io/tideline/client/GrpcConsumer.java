package io.tideline.client;

import static io.tideline.client.PartitionNames.byName;
import static io.tideline.client.PartitionNames.byPartition;
import static io.tideline.client.PartitionNames.nameOf;
import static io.tideline.client.PartitionNames.namesOf;
import static io.tideline.client.PartitionNames.partitionOf;
import static io.tideline.client.PartitionNames.partitionsOf;

import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.client.internal.consumer.ConsumerAssignment;
import io.tideline.client.internal.consumer.PollHook;
import io.tideline.client.internal.group.GroupReader;
import io.tideline.client.internal.group.RebalanceStep;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.record.RecordHeader;
import io.tideline.v1.OffsetQuery.Edge;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The {@link Consumer} implementation, which adapts {@link ConsumerAssignment} and {@link GroupReader} to the public types. */
final class GrpcConsumer implements Consumer {
    private final ConsumerAssignment<ConsumerRecord> assignment;

    /** Null without a {@code group.id}. */
    private final @Nullable GroupReader<ConsumerRecord> group;

    GrpcConsumer(Map<String, String> settings, MeterRegistry meters) {
        assignment = new ConsumerAssignment<>(settings, meters, GrpcConsumer::decoderFor);
        group = assignment
                .groupSettings()
                .map(given -> new GroupReader<>(assignment, given))
                .orElse(null);
    }

    private static Function<RecordCursor, ConsumerRecord> decoderFor(PartitionName name, BatchView batch) {
        TopicPartition partition = partitionOf(name);
        var metadata = new BatchMetadata(
                batch.leaderEpoch(),
                batch.producerId(),
                batch.producerEpoch(),
                batch.compression().toString(),
                batch.isTransactional(),
                batch.hasLogAppendTime());
        return at -> new ConsumerRecord(
                partition,
                metadata,
                at.offset(),
                at.timestamp(),
                at.keyBytes(),
                at.valueBytes(),
                headersOf(at.headers()));
    }

    private static List<Header> headersOf(List<RecordHeader> headers) {
        return headers.isEmpty()
                ? List.of()
                : headers.stream()
                        .map(header -> Header.ofKeyBytes(header.keyBytes(), header.valueBytes()))
                        .toList();
    }

    @Override
    public List<TopicPartition> partitionsFor(String topic) {
        return IntStream.range(
                        0, PublicExceptions.call(() -> assignment.offsets().partitionCount(topic)))
                .mapToObj(partition -> new TopicPartition(topic, partition))
                .toList();
    }

    @Override
    public void subscribe(Collection<String> topics, RebalanceListener listener) {
        Objects.requireNonNull(listener, "listener");
        PublicExceptions.run(() -> group().subscribe(topics, step -> tell(listener, step)));
    }

    private static void tell(RebalanceListener listener, RebalanceStep step) {
        Set<TopicPartition> partitions = partitionsOf(step.partitions());
        switch (step.kind()) {
            case ASSIGNED -> listener.onAssigned(partitions);
            case REVOKED -> listener.onRevoked(partitions);
            case LOST -> listener.onLost(partitions);
        }
    }

    @Override
    public void unsubscribe() {
        if (group != null) {
            PublicExceptions.run(group::unsubscribe);
        }
    }

    @Override
    public void assign(Collection<TopicPartition> partitions) {
        PublicExceptions.run(() -> {
            if (group == null) {
                assignment.assign(namesOf(partitions));
            } else {
                group.assign(namesOf(partitions));
            }
        });
    }

    @Override
    public Set<TopicPartition> assignment() {
        return partitionsOf(assignment.partitions());
    }

    @Override
    public void seek(TopicPartition partition, long offset) {
        PublicExceptions.run(() -> assignment.seek(nameOf(partition), offset));
    }

    @Override
    public void seekToBeginning(Collection<TopicPartition> partitions) {
        PublicExceptions.run(() -> assignment.seekTo(Edge.EDGE_START, namesOf(partitions)));
    }

    @Override
    public void seekToEnd(Collection<TopicPartition> partitions) {
        PublicExceptions.run(() -> assignment.seekTo(Edge.EDGE_END, namesOf(partitions)));
    }

    @Override
    public long position(TopicPartition partition) {
        return PublicExceptions.call(
                () -> group == null ? assignment.position(nameOf(partition)) : group.position(nameOf(partition)));
    }

    @Override
    public List<ConsumerRecord> poll(Duration timeout) {
        if (group != null) {
            return PublicExceptions.call(() -> group.poll(timeout));
        }
        assignment.checkAssigned();
        return PublicExceptions.call(() -> assignment.poll(timeout, PollHook.NONE));
    }

    @Override
    public void pause(Collection<TopicPartition> partitions) {
        assignment.setPaused(namesOf(partitions), true);
    }

    @Override
    public void resume(Collection<TopicPartition> partitions) {
        assignment.setPaused(namesOf(partitions), false);
    }

    @Override
    public Set<TopicPartition> paused() {
        return partitionsOf(assignment.paused());
    }

    @Override
    public void commit() {
        PublicExceptions.run(() -> assignment.cluster().await(group().commit(assignment.positions())));
    }

    @Override
    public void commit(Map<TopicPartition, Long> offsets) {
        PublicExceptions.run(() -> assignment.cluster().await(group().commit(byName(offsets))));
    }

    @Override
    public CompletableFuture<Void> commitAsync() {
        return PublicExceptions.translating(
                group().commit(assignment.positions()), assignment.cluster().loop());
    }

    @Override
    public CompletableFuture<Void> commitAsync(Map<TopicPartition, Long> offsets) {
        return PublicExceptions.translating(
                group().commit(byName(offsets)), assignment.cluster().loop());
    }

    @Override
    public Map<TopicPartition, Long> committed(Collection<TopicPartition> partitions) {
        return offsets(() -> group().committed(namesOf(partitions)));
    }

    @Override
    public GroupMembership membership() {
        if (group().settings().autoCommit()) {
            throw new IllegalStateException(
                    "Automatic commits would bypass the transaction. Set enable.auto.commit to false.");
        }
        return new GroupMembership(group().settings().id(), group().identity(), assignment);
    }

    private GroupReader<ConsumerRecord> group() {
        if (group == null) {
            throw new IllegalStateException("The consumer has no group. Create it with a group.id.");
        }
        return group;
    }

    @Override
    public Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions) {
        return offsets(() -> assignment.offsets().atEdge(namesOf(partitions), Edge.EDGE_START));
    }

    @Override
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
        return offsets(() -> assignment.offsets().atEdge(namesOf(partitions), Edge.EDGE_END));
    }

    @Override
    public Map<TopicPartition, Long> offsetsForTimes(Map<TopicPartition, Long> timestamps) {
        return offsets(() -> assignment.offsets().atTimes(byName(timestamps)));
    }

    private static Map<TopicPartition, Long> offsets(PublicExceptions.Call<Map<PartitionName, Long>> lookup) {
        return byPartition(PublicExceptions.call(lookup));
    }

    @Override
    public void wakeup() {
        assignment.wakeup();
    }

    @Override
    public void close() {
        PublicExceptions.run(group == null ? assignment::close : group::close);
    }
}
