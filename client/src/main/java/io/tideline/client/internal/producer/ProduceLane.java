package io.tideline.client.internal.producer;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.tideline.client.internal.cluster.BrokerLink;
import io.tideline.client.internal.cluster.Cluster;
import io.tideline.client.internal.cluster.LeaderTracker;
import io.tideline.client.internal.producer.Delivery.Attempt;
import io.tideline.model.Failure;
import io.tideline.record.BatchView;
import io.tideline.v1.Acks;
import io.tideline.v1.ProduceEntry;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.ProduceResult;
import io.tideline.wire.Framed;
import io.tideline.wire.RecordsMethods;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The produce stream to one broker, which sends many batches in a message and routes each result to its partition. It
 * is confined to the event loop.
 */
final class ProduceLane implements BrokerLink.Listener<ProduceResponse> {
    private static final Logger LOG = LoggerFactory.getLogger(ProduceLane.class);
    private static final int MESSAGE_BYTES = 1 << 20;
    private static final ProduceResult WRITTEN =
            ProduceResult.newBuilder().setBaseOffset(Receipt.NO_OFFSET).build();

    private record Sent(PartitionSender partition, Attempt<Batch> attempt, long at) {}

    private final Intake intake;
    private final ProducerSettings settings;
    private final LeaderTracker leaders;
    private final BrokerLink<Framed<ProduceRequest>, ProduceResponse> link;

    /** The batches in flight, by entry id, oldest first. */
    private final Map<Long, Sent> unanswered = new LinkedHashMap<>();

    private final Pacing pacing = new Pacing();
    private final ProduceRequest.Builder header = ProduceRequest.newBuilder();
    private final List<ByteBuf> records = new ArrayList<>();
    private int recordBytes;
    private long nextId;
    private @Nullable Long blockedSince;
    private boolean wanted;
    private long suspectedAt = System.nanoTime();

    /** When the oldest batch was last answered. A broker that works through a long queue is slow, not suspect. */
    private long progressAt = suspectedAt;

    ProduceLane(Cluster cluster, int brokerId, Intake intake, LeaderTracker leaders) {
        this.intake = intake;
        this.settings = intake.settings();
        this.leaders = leaders;
        this.link = cluster.link(brokerId, RecordsMethods.PRODUCE, this);
        // The broker should give up first, since it can say why the followers did not answer.
        long timeoutMs =
                Math.min(settings.connection.requestTimeout().toMillis(), settings.deliveryTimeout.toMillis() / 2);
        header.setAcks(settings.acks).setTimeoutMs((int) Math.max(1, timeoutMs));
        settings.transactionalId.ifPresent(header::setTransactionalId);
    }

    /** Whether {@link #add} may be called. */
    boolean isReady(long now) {
        if (!records.isEmpty() || link.isReady()) {
            blockedSince = null;
            OptionalLong heldUntil = pacing.heldUntil(now);
            heldUntil.ifPresent(intake.alarm()::setFor);
            return heldUntil.isEmpty();
        }
        wanted = true;
        blockedSince = blockedSince == null ? now : blockedSince;
        return false;
    }

    @Nullable
    Failure lastFailure() {
        return link.lastFailure();
    }

    void add(PartitionSender partition, Attempt<Batch> attempt, long now) {
        ByteBuffer bytes = attempt.batch().bytes();
        Delivery.Stamp stamp = attempt.stamp();
        if (stamp != null) {
            BatchView.of(bytes).setProducer(stamp.producerId(), stamp.epoch(), stamp.sequence());
        }
        header.addEntries(ProduceEntry.newBuilder()
                .setId(nextId)
                .setTopic(partition.name().topic())
                .setPartition(partition.name().partition())
                .setSize(bytes.remaining()));
        unanswered.put(nextId++, new Sent(partition, attempt, now));
        records.add(Unpooled.wrappedBuffer(bytes));
        recordBytes += bytes.remaining();
        if (recordBytes >= MESSAGE_BYTES) {
            flush();
        }
    }

    /** Sends what has been added. It must run in the same pass as {@link #add}, before any batch's memory is reused. */
    private void flush() {
        if (records.isEmpty()) {
            return;
        }
        link.send(new Framed<>(header.build(), List.copyOf(records)));
        header.clearEntries();
        records.clear();
        recordBytes = 0;
        if (settings.acks == Acks.ACKS_NONE) {
            unanswered.values().forEach(sent -> sent.partition.onStored(sent.attempt, WRITTEN));
            unanswered.clear();
            intake.alarm().wake();
        }
    }

    void endPass(long now) {
        flush();
        if (!unanswered.isEmpty()) {
            pacing.onPassEnd(nextId, now);
        }
        watch(now);
    }

    /** If the broker is silent, refreshes metadata to see whether it still leads, and in the end resets the stream. */
    private void watch(long now) {
        blockedSince = wanted ? blockedSince : null;
        wanted = false;
        Sent oldest = oldestUnanswered();
        Long waitingSince = oldest == null ? blockedSince : Long.valueOf(oldest.at);
        if (waitingSince == null) {
            return;
        }
        long waited = now - waitingSince;
        if (oldest != null && waited > settings.connection.requestTimeout().toNanos() + BrokerLink.SILENCE_NANOS) {
            link.reset();
            return;
        }
        boolean isSilent = waited >= BrokerLink.SILENCE_NANOS && now - progressAt >= BrokerLink.SILENCE_NANOS;
        if (isSilent && now - suspectedAt >= BrokerLink.WATCH_NANOS) {
            suspectedAt = now;
            if (oldest == null || unanswered.values().stream().anyMatch(sent -> sent.attempt.isAwaited())) {
                link.suspect();
                leaders.refresh();
            }
        }
        intake.alarm().setFor(now + BrokerLink.WATCH_NANOS);
    }

    private @Nullable Sent oldestUnanswered() {
        return unanswered.isEmpty() ? null : unanswered.values().iterator().next();
    }

    @Override
    public void onReady() {
        if (blockedSince != null) {
            intake.alarm().wake();
        }
    }

    @Override
    public void onMessage(ProduceResponse response) {
        long now = System.nanoTime();
        Sent oldest = oldestUnanswered();
        for (ProduceResult result : response.getResultsList()) {
            pacing.onAnswer(result.getId(), now);
            Sent sent = unanswered.remove(result.getId());
            if (sent == null) {
                onUnawaited(result);
            } else if (result.hasError()) {
                sent.partition.onFailed(sent.attempt, new Failure(result.getError()));
            } else {
                sent.partition.onStored(sent.attempt, result);
            }
        }
        if (oldest != null && !oldest.equals(oldestUnanswered())) {
            progressAt = now;
        }
        intake.alarm().wake();
    }

    /** Handles an error under acks=0. The sends have succeeded already, so it can only refresh metadata and warn. */
    private void onUnawaited(ProduceResult result) {
        long now = System.nanoTime();
        intake.meters().attemptFailed();
        leaders.refresh();
        if (now - suspectedAt >= BrokerLink.SILENCE_NANOS || result.getId() == 0) {
            suspectedAt = now;
            LOG.warn(
                    "A batch sent with acks=0 was refused: {}",
                    result.getError().getMessage());
        }
    }

    @Override
    public void onBroken(Failure failure) {
        Failure unknown = failure.withOutcomeUnknown();
        unanswered.values().forEach(sent -> sent.partition.onFailed(sent.attempt, unknown));
        unanswered.clear();
        pacing.forgetBursts();
        leaders.refresh();
        intake.alarm().wake();
    }

    CompletableFuture<Void> finish() {
        return link.finish();
    }

    void close() {
        link.close();
    }
}
