package io.tideline.client.internal.producer;

import io.tideline.client.internal.cluster.Backoff;
import io.tideline.client.internal.cluster.Failures;
import io.tideline.client.internal.cluster.LeaderTracker;
import io.tideline.client.internal.producer.Delivery.Attempt;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.ProduceResult;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The sender of one partition. On the event loop, it drives a {@link Delivery} with batches, time and the leader. */
final class PartitionSender {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionSender.class);

    private final PartitionQueue queue;
    private final Sender sender;
    private final Intake intake;
    private final LeaderTracker leaders;
    private final ProducerSettings settings;
    private final Delivery<Batch> delivery;
    private final Backoff backoff = new Backoff();
    /** The transaction whose epoch {@link #delivery} uses. */
    private @Nullable Transaction transaction;

    private @Nullable Integer leader;
    private @Nullable Long retryAt;
    private @Nullable Failure lastCause;

    /** Whether {@link #lastCause} is a failed attempt, which stays during the retry. A send clears any other cause. */
    private boolean causeIsRefusal;

    PartitionSender(PartitionQueue queue, Sender sender) {
        this.queue = queue;
        this.sender = sender;
        this.intake = sender.intake();
        this.leaders = sender.leaders();
        this.settings = intake.settings();
        this.delivery = new Delivery<>(settings.idempotent, settings.window);
    }

    PartitionName name() {
        return queue.name();
    }

    /** Completes finished batches, sends what may go, and schedules the next pass. Returns whether it sent anything. */
    boolean advance(long now) {
        take(queue.takeFull());
        settle(now);
        expire(now);
        ProduceLane lane = isEmpty() ? null : route(now);
        boolean sent = lane != null && sendOn(lane, now);
        if (delivery.hasUnsent()) {
            queue.markBacklogged();
        }
        setAlarm(now);
        return sent;
    }

    /** Returns true if only a response, a new record, a new leader or the {@link #deadline} can bring more work. */
    boolean retireIfAllSent() {
        boolean untroubled = delivery.oldest() == null || (lastCause == null && !delivery.hasUnsent());
        return untroubled && queue.retireIfEmpty();
    }

    /** When the oldest record exceeds {@code delivery.timeout.ms}, if there is a record. */
    OptionalLong deadline() {
        OptionalLong oldestAt = oldestAt();
        return oldestAt.isEmpty()
                ? oldestAt
                : OptionalLong.of(oldestAt.getAsLong() + settings.deliveryTimeout.toNanos());
    }

    private boolean isEmpty() {
        return oldestAt().isEmpty();
    }

    private OptionalLong oldestAt() {
        Batch oldest = delivery.oldest();
        return oldest == null ? queue.openedAt() : OptionalLong.of(oldest.createdAt());
    }

    private void take(List<Batch> batches) {
        for (Batch batch : batches) {
            delivery.add(batch, batch.receipts().size());
        }
    }

    /** Returns the stream to the partition's leader, or null if nothing can be sent now. */
    private @Nullable ProduceLane route(long now) {
        Integer current = leaders.table().leaderOf(name());
        if (current == null) {
            int partitions = leaders.table().partitionCount(name().topic());
            if (partitions > 0 && name().partition() >= partitions) {
                failAll(Failures.noSuchPartition(name(), partitions));
            } else {
                blockedBy(leaders.whyNoLeader(name()));
                leaders.refresh(name().topic());
            }
            return null;
        }
        if (!current.equals(leader)) {
            leader = current;
            retryAt = null;
            backoff.reset();
            delivery.abandonAttempts();
            settle(now);
        }
        if (retryAt != null && retryAt - now > 0) {
            return null;
        }
        retryAt = null;
        ProduceLane lane = sender.laneTo(current);
        // Readiness is checked first, so that the stream connects while the producer id is being fetched.
        boolean ready = lane.isReady(now);
        Transaction open = sender.transaction();
        if (open != null && !open.equals(transaction)) {
            transaction = open;
            delivery.beginTransaction(open.firstStamp());
        }
        if (delivery.needsProducerId() && !sender.producerIds().supply(delivery)) {
            blockedBy(sender.producerIds().lastError());
            sender.producerIds().refusal().ifPresent(this::failAll);
            return null;
        }
        Failure broken = lane.lastFailure();
        if (!ready && broken != null) {
            blockedBy(broken);
        }
        return ready ? lane : null;
    }

    private boolean sendOn(ProduceLane lane, long now) {
        boolean sent = false;
        while (lane.isReady(now)) {
            // The open batch is taken only when it can leave. Until then it may as well keep filling.
            if (delivery.wantsMore()) {
                take(queue.takeOpenedBy(intake.shouldSkipLinger() ? System.nanoTime() : now - settings.lingerNanos));
            }
            Attempt<Batch> attempt = delivery.nextAttempt();
            if (attempt == null) {
                break;
            }
            if (!causeIsRefusal) {
                unblocked();
            }
            lane.add(this, attempt, now);
            sent = true;
        }
        return sent;
    }

    private void setAlarm(long now) {
        OptionalLong oldestAt = oldestAt();
        if (oldestAt.isEmpty()) {
            return;
        }
        deadline().ifPresent(intake.alarm()::setFor);
        if (retryAt != null && retryAt - now > 0) {
            intake.alarm().setFor(retryAt);
        }
        OptionalLong openedAt = queue.openedAt();
        if (openedAt.isPresent() && !delivery.hasUnsent() && openedAt.getAsLong() + settings.lingerNanos - now > 0) {
            intake.alarm().setFor(openedAt.getAsLong() + settings.lingerNanos);
        }
        if (lastCause != null) {
            sender.stallLog().stalled(name(), lastCause, oldestAt.getAsLong(), now);
        }
    }

    void onStored(Attempt<Batch> attempt, ProduceResult result) {
        sender.agenda().wake(this);
        if (attempt.isAwaited()) {
            backoff.reset();
            unblocked();
        }
        delivery.onStored(attempt, result);
    }

    void onFailed(Attempt<Batch> attempt, Failure failure) {
        sender.agenda().wake(this);
        if (!attempt.isAwaited()) {
            return;
        }
        intake.meters().attemptFailed();
        if (delivery.onFailed(attempt, failure)) {
            intake.meters().stateLost();
            LOG.warn(
                    "{} no longer has batches that it acknowledged. Either the topic was created again, or they are lost."
                            + " Going on under a new producer epoch. The broker said: {}",
                    name(),
                    failure.getMessage());
        } else if (!Failures.isRetriableOnStream(failure)) {
            return; // The batch has failed for good, or this only echoes an earlier batch's failure.
        }
        blockedBy(failure);
        causeIsRefusal = true;
        if (!leaders.onRefusal(name(), failure) && retryAt == null) {
            retryAt = System.nanoTime() + backoff.nextNanos();
        }
    }

    private void blockedBy(Failure failure) {
        lastCause = failure;
        causeIsRefusal = false;
        intake.setLastError(failure);
    }

    private void unblocked() {
        if (lastCause != null) {
            lastCause = null;
            intake.setLastError(null);
        }
    }

    private void expire(long now) {
        long cutoff = now - settings.deliveryTimeout.toNanos();
        OptionalLong oldestAt = oldestAt();
        if (oldestAt.isEmpty() || oldestAt.getAsLong() - cutoff > 0) {
            return;
        }
        Failure cause = lastCause != null
                ? lastCause
                : new Failure(
                        ErrorCode.TIMED_OUT, "The leader of %s is not answering, or not keeping up.".formatted(name()));
        failOpenedBy(cutoff, Failures.timedOut("delivery.timeout.ms", settings.deliveryTimeout, cause));
    }

    void failAll(Failure failure) {
        failOpenedBy(System.nanoTime(), failure);
    }

    private void failOpenedBy(long time, Failure failure) {
        take(queue.takeOpenedBy(time));
        for (Batch oldest = delivery.oldest();
                oldest != null && oldest.createdAt() - time <= 0;
                oldest = delivery.oldest()) {
            delivery.failOldest(failure);
            settle(System.nanoTime());
        }
    }

    private void settle(long now) {
        for (var outcome = delivery.collect(); outcome != null; outcome = delivery.collect()) {
            Batch batch = outcome.batch();
            // The memory is freed first, so that a callback that sends has room.
            intake.pool().give(batch.array());
            if (outcome instanceof Delivery.Stored<Batch> stored) {
                intake.meters().stored(batch, now);
                tellStored(batch.receipts(), stored.result());
            } else if (outcome instanceof Delivery.Failed<Batch> failed) {
                intake.meters().failed(batch.receipts().size(), failed.failure());
                batch.receipts().forEach(receipt -> receipt.failed(failed.failure()));
            }
            // A list that has reached the old generation would keep its callbacks alive through many young collections.
            batch.receipts().clear();
            batch.settled().complete(null);
        }
    }

    private void tellStored(List<Receipt> receipts, ProduceResult result) {
        long base = result.getBaseOffset();
        OptionalLong time =
                result.hasLogAppendTimeMs() ? OptionalLong.of(result.getLogAppendTimeMs()) : OptionalLong.empty();
        for (int i = 0; i < receipts.size(); i++) {
            receipts.get(i).stored(name(), base == Receipt.NO_OFFSET ? base : base + i, time);
        }
    }
}
