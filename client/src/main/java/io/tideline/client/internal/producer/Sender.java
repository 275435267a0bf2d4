package io.tideline.client.internal.producer;

import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.LeaderTracker;
import io.tideline.client.internal.cluster.StallLog;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The producer's sender, on the event loop. Events only record what happened and wake it. The work is done in passes,
 * each of which visits the partitions in its {@link ReadyPartitions} and then sends one message to each broker.
 */
final class Sender implements LeaderTracker.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Sender.class);

    private final ClusterConnection cluster;
    private final RecordAccumulator accumulator;
    private final LeaderTracker leaders;
    private final ProducerIdSource producerIds;
    private final @Nullable TransactionalSends transactional;
    private final StallLog stallLog = new StallLog();
    private final Map<BatchQueue, PartitionSender> partitions = new HashMap<>();
    private final Map<Integer, BrokerProduceStream> streams = new HashMap<>();
    private final ReadyPartitions<PartitionSender> readyPartitions = new ReadyPartitions<>();
    private final Set<TopicQueue> parking = new HashSet<>();
    private boolean stopped;

    Sender(
            ProducerSettings settings,
            ClusterConnection cluster,
            ProducerMeters meters,
            @Nullable TransactionalSends transactional) {
        this.transactional = transactional;
        this.cluster = cluster;
        this.accumulator = new RecordAccumulator(settings, cluster, meters, this::runPass);
        this.leaders = new LeaderTracker(cluster, this);
        this.producerIds = new ProducerIdSource(cluster, accumulator.wakeup()::wake);
    }

    RecordAccumulator accumulator() {
        return accumulator;
    }

    LeaderTracker leaders() {
        return leaders;
    }

    ProducerIdSource producerIds() {
        return producerIds;
    }

    /** The transaction that every queued record belongs to. Null if none is open. */
    @Nullable
    OngoingTransaction transaction() {
        return transactional == null ? null : transactional.current();
    }

    ReadyPartitions<PartitionSender> readyPartitions() {
        return readyPartitions;
    }

    StallLog stallLog() {
        return stallLog;
    }

    BrokerProduceStream streamTo(int brokerId) {
        return streams.computeIfAbsent(brokerId, id -> new BrokerProduceStream(cluster, id, accumulator, leaders));
    }

    private void runPass() {
        if (stopped) {
            return;
        }
        try {
            long now = System.nanoTime();
            admit();
            failIfAbortable();
            parking.removeIf(topic -> !awaitMetadata(topic, now));
            advancePartitions(now);
            streams.values().forEach(stream -> stream.endPass(now));
            accumulator.pool().wakeWaiter();
        } catch (RuntimeException e) {
            LOG.error("The producer hit a fault of its own, and has stopped", e);
            accumulator.close();
            stop(new ApiException(ErrorCode.INTERNAL, "The producer hit a fault of its own, and has stopped: " + e));
        }
    }

    private void admit() {
        for (BatchQueue queue = accumulator.pollPartition(); queue != null; queue = accumulator.pollPartition()) {
            readyPartitions.wake(senderOf(queue));
        }
        for (TopicQueue topic = accumulator.pollTopic(); topic != null; topic = accumulator.pollTopic()) {
            parking.add(topic);
        }
    }

    private void failIfAbortable() {
        OngoingTransaction open = transaction();
        ApiException error = open == null ? null : open.errorForQueued();
        if (error != null) {
            partitions.values().forEach(partition -> partition.failAll(error));
            parking.forEach(topic -> topic.failParkedBy(System.nanoTime(), error));
        }
    }

    private PartitionSender senderOf(BatchQueue queue) {
        return partitions.computeIfAbsent(queue, q -> new PartitionSender(q, this));
    }

    /** Visits the due partitions. Those that sent go to the back, so that all get a share of an overloaded broker. */
    private void advancePartitions(long now) {
        List<PartitionSender> served = new ArrayList<>();
        for (PartitionSender partition : readyPartitions.takeDue(now)) {
            boolean sent = partition.advance(now);
            if (partition.retireIfAllSent()) {
                partition.deadline().ifPresent(deadline -> readyPartitions.markIdle(partition, deadline));
            } else if (sent) {
                served.add(partition);
            } else {
                readyPartitions.wake(partition);
            }
        }
        served.forEach(readyPartitions::wake);
        readyPartitions.nextDeadline().ifPresent(accumulator.wakeup()::setFor);
    }

    /** Requests the topic's metadata and expires its parked records. Returns false if it had none. */
    private boolean awaitMetadata(TopicQueue topic, long now) {
        var timeout = accumulator.settings().deliveryTimeout;
        OptionalLong oldest = topic.oldestParkedAt();
        if (oldest.isEmpty()) {
            return false;
        }
        ApiException cause = leaders.whyUnknown(topic.name());
        if (now - oldest.getAsLong() >= timeout.toNanos()) {
            topic.failParkedBy(now - timeout.toNanos(), ClientErrors.timedOut("delivery.timeout.ms", timeout, cause));
        }
        stallLog.stalled(topic.name(), cause, oldest.getAsLong(), now);
        accumulator.wakeup().setFor(oldest.getAsLong() + timeout.toNanos());
        leaders.refresh(topic.name());
        return true;
    }

    @Override
    public void onRefreshed() {
        readyPartitions.wakeAll();
        for (TopicQueue topic : accumulator.topics()) {
            int count = leaders.table().partitionCount(topic.name());
            if (count > 0) {
                topic.resolve(count);
            }
        }
        accumulator.wakeup().wake();
    }

    @Override
    public void onTopicFailed(String topic, ApiException failure) {
        failAll(accumulator.topic(topic), failure);
    }

    private void failAll(TopicQueue topic, ApiException failure) {
        topic.partitions().forEach(queue -> senderOf(queue).failAll(failure));
        topic.failParkedBy(System.nanoTime(), failure);
    }

    /** Completes once the brokers have read all that was written, which with acks=0 nothing else shows. */
    CompletableFuture<Void> finishStreams() {
        stopped = true;
        return CompletableFuture.allOf(
                streams.values().stream().map(BrokerProduceStream::finish).toArray(CompletableFuture<?>[]::new));
    }

    void stop(ApiException failure) {
        stopped = true;
        leaders.close();
        streams.values().forEach(BrokerProduceStream::close);
        accumulator.topics().forEach(topic -> failAll(topic, failure));
        accumulator.pool().wakeWaiter();
    }
}
