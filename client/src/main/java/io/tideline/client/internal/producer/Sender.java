package io.tideline.client.internal.producer;

import io.tideline.client.internal.cluster.Cluster;
import io.tideline.client.internal.cluster.Failures;
import io.tideline.client.internal.cluster.LeaderTracker;
import io.tideline.client.internal.cluster.StallLog;
import io.tideline.model.Failure;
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
 * each of which visits the partitions in its {@link Agenda} and then sends one message to each broker.
 */
final class Sender implements LeaderTracker.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Sender.class);

    private final Cluster cluster;
    private final Intake intake;
    private final LeaderTracker leaders;
    private final ProducerIds producerIds;
    private final @Nullable TransactionalSends transactional;
    private final StallLog stallLog = new StallLog();
    private final Map<PartitionQueue, PartitionSender> partitions = new HashMap<>();
    private final Map<Integer, ProduceLane> lanes = new HashMap<>();
    private final Agenda<PartitionSender> agenda = new Agenda<>();
    private final Set<TopicQueue> parking = new HashSet<>();
    private boolean stopped;

    Sender(
            ProducerSettings settings,
            Cluster cluster,
            ProducerMeters meters,
            @Nullable TransactionalSends transactional) {
        this.transactional = transactional;
        this.cluster = cluster;
        this.intake = new Intake(settings, cluster, meters, this::runPass);
        this.leaders = new LeaderTracker(cluster, this);
        this.producerIds = new ProducerIds(cluster, intake.alarm()::wake);
    }

    Intake intake() {
        return intake;
    }

    LeaderTracker leaders() {
        return leaders;
    }

    ProducerIds producerIds() {
        return producerIds;
    }

    /** The transaction that every queued record belongs to. Null if none is open. */
    @Nullable
    Transaction transaction() {
        return transactional == null ? null : transactional.current();
    }

    Agenda<PartitionSender> agenda() {
        return agenda;
    }

    StallLog stallLog() {
        return stallLog;
    }

    ProduceLane laneTo(int brokerId) {
        return lanes.computeIfAbsent(brokerId, id -> new ProduceLane(cluster, id, intake, leaders));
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
            lanes.values().forEach(lane -> lane.endPass(now));
            intake.pool().wakeWaiter();
        } catch (RuntimeException e) {
            LOG.error("The producer hit a fault of its own, and has stopped", e);
            intake.close();
            stop(new Failure(ErrorCode.INTERNAL, "The producer hit a fault of its own, and has stopped: " + e));
        }
    }

    private void admit() {
        for (PartitionQueue queue = intake.pollPartition(); queue != null; queue = intake.pollPartition()) {
            agenda.wake(senderOf(queue));
        }
        for (TopicQueue topic = intake.pollTopic(); topic != null; topic = intake.pollTopic()) {
            parking.add(topic);
        }
    }

    private void failIfAbortable() {
        Transaction open = transaction();
        Failure error = open == null ? null : open.errorForQueued();
        if (error != null) {
            partitions.values().forEach(partition -> partition.failAll(error));
            parking.forEach(topic -> topic.failParkedBy(System.nanoTime(), error));
        }
    }

    private PartitionSender senderOf(PartitionQueue queue) {
        return partitions.computeIfAbsent(queue, q -> new PartitionSender(q, this));
    }

    /** Visits the due partitions. Those that sent go to the back, so that all get a share of an overloaded broker. */
    private void advancePartitions(long now) {
        List<PartitionSender> served = new ArrayList<>();
        for (PartitionSender partition : agenda.takeDue(now)) {
            boolean sent = partition.advance(now);
            if (partition.retireIfAllSent()) {
                partition.deadline().ifPresent(deadline -> agenda.markIdle(partition, deadline));
            } else if (sent) {
                served.add(partition);
            } else {
                agenda.wake(partition);
            }
        }
        served.forEach(agenda::wake);
        agenda.nextDeadline().ifPresent(intake.alarm()::setFor);
    }

    /** Requests the topic's metadata and expires its parked records. Returns false if it had none. */
    private boolean awaitMetadata(TopicQueue topic, long now) {
        var timeout = intake.settings().deliveryTimeout;
        OptionalLong oldest = topic.oldestParkedAt();
        if (oldest.isEmpty()) {
            return false;
        }
        Failure cause = leaders.whyUnknown(topic.name());
        if (now - oldest.getAsLong() >= timeout.toNanos()) {
            topic.failParkedBy(now - timeout.toNanos(), Failures.timedOut("delivery.timeout.ms", timeout, cause));
        }
        stallLog.stalled(topic.name(), cause, oldest.getAsLong(), now);
        intake.alarm().setFor(oldest.getAsLong() + timeout.toNanos());
        leaders.refresh(topic.name());
        return true;
    }

    @Override
    public void onRefreshed() {
        agenda.wakeAll();
        for (TopicQueue topic : intake.topics()) {
            int count = leaders.table().partitionCount(topic.name());
            if (count > 0) {
                topic.resolve(count);
            }
        }
        intake.alarm().wake();
    }

    @Override
    public void onTopicFailed(String topic, Failure failure) {
        failAll(intake.topic(topic), failure);
    }

    private void failAll(TopicQueue topic, Failure failure) {
        topic.partitions().forEach(queue -> senderOf(queue).failAll(failure));
        topic.failParkedBy(System.nanoTime(), failure);
    }

    /** Completes once the brokers have read all that was written, which with acks=0 nothing else shows. */
    CompletableFuture<Void> finishStreams() {
        stopped = true;
        return CompletableFuture.allOf(
                lanes.values().stream().map(ProduceLane::finish).toArray(CompletableFuture<?>[]::new));
    }

    void stop(Failure failure) {
        stopped = true;
        leaders.close();
        lanes.values().forEach(ProduceLane::close);
        intake.topics().forEach(topic -> failAll(topic, failure));
        intake.pool().wakeWaiter();
    }
}
