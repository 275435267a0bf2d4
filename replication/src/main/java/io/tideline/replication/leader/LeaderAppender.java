package io.tideline.replication.leader;

import io.tideline.log.Log;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.replication.Acks;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.stream.PieceLimits;
import io.tideline.replication.txn.PartitionAppender;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The writer of a leader's log. It holds each answer back until the write is as safe as its {@link Acks} ask. */
public final class LeaderAppender implements PartitionAppender {
    /**
     * The errors that are fatal to a producer, and that a deposed leader could give wrongly because its log lacks what
     * a newer leader stored. They are sent only after a leadership check.
     */
    private static final Set<ErrorCode> FATAL_ERRORS =
            EnumSet.of(ErrorCode.OUT_OF_ORDER_SEQUENCE, ErrorCode.INVALID_TRANSACTION_STATE);

    /** The refusals after which a producer sends the same batch again. */
    private static final Set<ErrorCode> RETRIED =
            EnumSet.of(ErrorCode.NOT_ENOUGH_REPLICAS, ErrorCode.STORAGE_FAILURE, ErrorCode.UNAVAILABLE);

    /**
     * How long appends must fail before the leader hands over, so that a shortage everywhere causes no rush of
     * elections.
     */
    private static final long SHORTAGE_GRACE_MS = 1_000;

    private final LocalPartition replica;
    private final LeaderServices services;
    private final Log log;
    private final LeadershipCheck leadershipCheck;
    private final InSyncFlush flush;
    private final BiConsumer<ByteBuffer, AppendInfo> onAppend;
    private final Runnable onCannotStore;
    /** Null unless a mirror created the topic. */
    private final @Nullable PromotionTracker promotion;

    private final OffsetWaiters untilStored;
    private final OffsetWaiters untilCommitted;

    /**
     * This timer is set from when an append fails for want of a resource, such as a file descriptor, until one
     * succeeds.
     */
    private Loop.@Nullable Timer shortage;

    private boolean shortageLasts;

    LeaderAppender(
            LocalPartition replica,
            LeaderServices services,
            Log log,
            LeadershipCheck leadershipCheck,
            InSyncFlush flush,
            BiConsumer<ByteBuffer, AppendInfo> onAppend,
            Runnable onCannotStore,
            @Nullable PromotionTracker promotion) {
        this.promotion = promotion;
        this.replica = replica;
        this.services = services;
        this.log = log;
        this.leadershipCheck = leadershipCheck;
        this.flush = flush;
        this.onAppend = onAppend;
        this.onCannotStore = onCannotStore;
        this.untilStored = new OffsetWaiters(replica.loop(), replica.storedOffset());
        this.untilCommitted = new OffsetWaiters(replica.loop(), log.highWatermark());
    }

    @Override
    public void append(ByteBuffer batch, Acks acks, long timeoutMs, Reply<AppendInfo> reply) {
        AppendInfo appended;
        try {
            appended = store(batch, acks);
        } catch (ApiException refused) {
            if (RETRIED.contains(refused.code())) {
                log.noteRefusal(batch);
            }
            refuse(refused, timeoutMs, reply);
            return;
        }
        // A duplicate waits like any other write: its original may not be committed yet.
        (acks == Acks.ALL ? untilCommitted : untilStored)
                .await(
                        appended.endOffset(),
                        timeoutMs,
                        new Pending<>(appended, appended.endOffset(), timeoutMs, reply));
    }

    /**
     * Appends without waiting for anyone to have the batch.
     *
     * @throws ApiException if it is refused
     */
    public AppendInfo store(ByteBuffer batch, Acks acks) {
        assert replica.loop().inLoop();
        checkWritable();
        checkCanBeReplicated(batch.remaining());
        if (!log.hasRoom()) {
            throw new ApiException(
                    ErrorCode.STORAGE_FAILURE,
                    ("The disk that holds the leader of %s is nearly full. Nothing was stored. Writes resume once there is"
                                    + " room: trim or delete a topic, or lower its retention.")
                            .formatted(replica));
        }
        if (acks == Acks.ALL && !replica.state().hasEnoughInSync()) {
            throw notEnoughReplicas("Nothing was stored.");
        }
        AppendInfo appended;
        try {
            appended = log.appendAsLeader(batch, replica.state().leaderEpoch());
        } catch (ApiException refused) {
            throw noteShortage(refused);
        } catch (IOException | RuntimeException e) {
            throw unwritable(e);
        }
        if (!appended.duplicate()) {
            endShortage();
        } else if (promotion != null) {
            promotion.checkDuplicate(BatchView.of(batch).producerId(), appended);
        }
        onAppend.accept(batch, appended);
        return appended;
    }

    /** Appends a source's batches as they are. */
    void storeCopied(ByteBuffer batches) {
        long from = log.endOffset();
        try {
            log.appendAsFollower(batches);
            endShortage();
        } catch (ApiException refused) {
            throw noteShortage(refused);
        } catch (IOException | RuntimeException e) {
            throw unwritable(e);
        } finally {
            if (log.endOffset() > from) {
                onAppend.accept(batches, new AppendInfo(from, log.endOffset(), false, OptionalLong.empty()));
            }
        }
    }

    /** Returns false while the partition holds only what a mirror has copied. */
    public boolean isWritable() {
        return promotion == null || promotion.isWritable();
    }

    @Override
    public void checkWritable() {
        if (promotion != null) {
            promotion.checkWritable();
        }
    }

    /**
     * Returns false if another replica should lead: the disk is full, the log is stuck, or appends have been failing
     * for a while.
     */
    boolean canStore() {
        return log.hasRoom() && !log.isStuck() && !shortageLasts;
    }

    private ApiException noteShortage(ApiException refused) {
        if (refused.code() == ErrorCode.STORAGE_FAILURE && shortage == null) {
            shortage = replica.loop().schedule(SHORTAGE_GRACE_MS, () -> {
                shortageLasts = true;
                onCannotStore.run();
            });
        }
        return refused;
    }

    private void endShortage() {
        if (shortage != null) {
            shortage.cancel();
            shortage = null;
            shortageLasts = false;
        }
    }

    @Override
    public void refuse(ApiException refusal, long timeoutMs, Reply<?> reply) {
        if (FATAL_ERRORS.contains(refusal.code())) {
            leadershipCheck.call(refusal, timeoutMs, Reply.of(reply::fail, reply::fail));
        } else {
            reply.fail(refusal);
        }
    }

    @Override
    public void requireFlush() {
        assert replica.loop().inLoop();
        flush.require();
    }

    @Override
    public <T> void afterCommit(T result, long timeoutMs, Reply<T> reply) {
        assert replica.loop().inLoop();
        long end = log.endOffset();
        if ((end > log.highWatermark() || flush.isPending()) && !replica.state().hasEnoughInSync()) {
            reply.fail(notEnoughReplicas("Its last writes are not committed.").withOutcomeUnknown());
            return;
        }
        Pending<T> committed = new Pending<>(result, end, timeoutMs, reply);
        if (flush.isPending()) {
            Reply<T> flushed = Reply.of(same -> untilCommitted.await(end, timeoutMs, committed), reply::fail);
            flush.await(timeoutMs, new Pending<>(result, end, timeoutMs, flushed));
        } else {
            untilCommitted.await(end, timeoutMs, committed);
        }
    }

    public long endOffset() {
        return log.endOffset();
    }

    @Override
    public void storeMarker(TransactionEnd end) {
        assert replica.loop().inLoop();
        if (promotion != null && !promotion.admitMarker(end.producerId())) {
            return;
        }
        if (!replica.state().hasEnoughInSync()) {
            throw notEnoughReplicas("Nothing was stored.");
        }
        long offset = log.endOffset();
        Optional<ByteBuffer> marker;
        try {
            marker = log.appendMarker(
                    promotion == null ? end : promotion.aboveCopiedMarkers(end),
                    replica.state().leaderEpoch());
        } catch (ApiException refused) {
            throw refused;
        } catch (IOException | RuntimeException e) {
            throw unwritable(e);
        }
        marker.ifPresent(
                batch -> onAppend.accept(batch, new AppendInfo(offset, offset + 1, false, OptionalLong.empty())));
    }

    void onProgress() {
        untilStored.advanceTo(replica.storedOffset());
        untilCommitted.advanceTo(log.highWatermark());
        flush.onProgress();
        if (log.isStuck()) {
            log.shortage().ifPresent(this::failUnwritten);
        }
    }

    /** Their producers learn the cause at once. The outcome is unknown, since a retry may yet write the batches. */
    private void failUnwritten(ApiException cause) {
        untilStored.failAbove(log.writtenOffset(), cause);
        untilCommitted.failAbove(log.writtenOffset(), cause);
    }

    void onState() {
        if (!replica.state().hasEnoughInSync()) {
            untilCommitted.failAll(notEnoughReplicas("The leader has the batch, but it is not committed."));
            flush.failAll(notEnoughReplicas("The leader has the batch, but not every replica has fsynced it."));
        }
    }

    /** Under another leader the same offsets may come to hold other records, so nobody may wait across epochs. */
    void close(ApiException notLeader) {
        untilStored.failAll(notLeader);
        untilCommitted.failAll(notLeader);
        flush.failAll(notLeader);
    }

    private ApiException unwritable(Exception cause) {
        replica.fail(cause);
        return new ApiException(ErrorCode.STORAGE_FAILURE, "%s could not be written: %s".formatted(replica, cause))
                .withOutcomeUnknown();
    }

    /** The leader does not know how much memory its followers have, so it assumes as much as its own. */
    void checkCanBeReplicated(int size) {
        long limit = services.maxBatchBytes();
        if (size > limit) {
            throw tooLarge(size, limit, "give the brokers more direct memory: the limit is their budget large_batches");
        }
        if (size > PieceLimits.LEVEL_1_MAX_BATCH_BYTES && !services.level().isAtLeast(FeatureLevel.V2)) {
            throw tooLarge(size, PieceLimits.LEVEL_1_MAX_BATCH_BYTES, "wait until every broker is upgraded");
        }
    }

    private static ApiException tooLarge(int size, long limit, String remedy) {
        return new ApiException(
                ErrorCode.BATCH_TOO_LARGE,
                "The batch has %d bytes, but brokers can replicate at most %d. Nothing was stored. Send less at once, or %s."
                        .formatted(size, limit, remedy));
    }

    private ApiException notEnoughReplicas(String fate) {
        PartitionState state = replica.state();
        return new ApiException(
                ErrorCode.NOT_ENOUGH_REPLICAS,
                "%s has %d in sync, but min.insync.replicas is %d. %s Bring back brokers %s and retry."
                        .formatted(
                                replica,
                                state.isr().size(),
                                state.minInSync(),
                                fate,
                                state.replicas().stream()
                                        .filter(broker -> !state.isr().contains(broker))
                                        .sorted()
                                        .toList()));
    }

    private final class Pending<T> implements OffsetWaiters.Waiter {
        private final T result;
        private final long endOffset;
        private final long timeoutMs;
        private final Reply<T> reply;

        Pending(T result, long endOffset, long timeoutMs, Reply<T> reply) {
            this.result = result;
            this.endOffset = endOffset;
            this.timeoutMs = timeoutMs;
            this.reply = reply;
        }

        @Override
        public void onReached() {
            reply.ok(result);
        }

        @Override
        public void onTimeout() {
            onFailure(new ApiException(
                    ErrorCode.TIMED_OUT,
                    "%s has the records up to offset %d, but its in-sync replicas %s did not all store them within %d ms."
                            .formatted(replica, endOffset - 1, replica.state().isr(), timeoutMs)));
        }

        @Override
        public void onFailure(ApiException failure) {
            reply.fail(failure.withOutcomeUnknown());
        }
    }
}
