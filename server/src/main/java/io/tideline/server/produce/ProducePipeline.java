package io.tideline.server.produce;

import io.netty.buffer.ByteBuf;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.log.config.LogConfig;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchValidator;
import io.tideline.record.BatchView;
import io.tideline.record.Recompressor;
import io.tideline.replication.Acks;
import io.tideline.replication.leader.Leader;
import io.tideline.replication.manager.Replica;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.server.access.CallerRights;
import io.tideline.server.memory.WaitingBatches;
import io.tideline.server.routing.GuardedReply;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.routing.TrafficMeters;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The produce path of one connection. It validates batches and hands them to their partitions in the order they came,
 * even when one of them leaves the loop to be decompressed or recompressed. Those that must wait count against the connection's memory.
 *
 * <p>A batch of kilobytes can decompress to gigabytes, which takes seconds. So the usual validator threads give a batch
 * only work in proportion to its size. One that needs more starts again on the large validators, where it delays only
 * other such batches.
 */
public final class ProducePipeline {
    private static final Logger LOG = LoggerFactory.getLogger(ProducePipeline.class);
    /** A validator task has few enough batches that connections share the validator threads fairly. */
    private static final int BATCHES_PER_TASK = 32;

    /** Validation pauses while copies take this much, because a recompressed batch can be far larger than what was sent. */
    private static final long MAX_COPIED_BYTES = 1 << 20;

    private static final long USUAL_MAX_RATIO = 32;
    private static final long ALWAYS_USUAL_BYTES = 1 << 20;
    private static final long NEVER_USUAL_BYTES = 16 << 20;
    /** A broker of feature level 1 cannot compact or search a batch that decompresses to more. */
    private static final long LEVEL_1_MAX_INFLATED_BYTES = 64 << 20;

    /**
     * @param batch the pipeline releases it
     * @param transaction what the request says of the transaction that its transactional batches belong to
     */
    public record Write(
            PartitionName partition,
            ByteBuf batch,
            Acks acks,
            long timeoutMs,
            @Nullable Transaction transaction) {
        public Write(PartitionName partition, ByteBuf batch, Acks acks, long timeoutMs) {
            this(partition, batch, acks, timeoutMs, null);
        }
    }

    /** @param addsPartitions the client leaves it to the broker to add each partition to the transaction */
    public record Transaction(String id, boolean addsPartitions) {}

    /** Where a batch is validated. Each place is for more work than the one before. */
    private enum Place {
        LOOP,
        VALIDATOR,
        LARGE_VALIDATOR
    }

    private final PartitionRouter partitions;
    private final CallerRights access;
    private final Loop loop;
    private final InstantSource clock;
    private final Executor validators;
    private final Executor largeValidators;
    private final TrafficMeters meters;
    private final LeaderAckNotices leaderAcks;
    private final Deque<Append> waiting = new ArrayDeque<>();
    private final WaitingBatches memory;
    /** The memory of the rewritten batches that their partitions have not yet taken. */
    private final AtomicLong copiedBytes = new AtomicLong();

    private boolean validating;

    public ProducePipeline(
            PartitionRouter partitions,
            CallerRights access,
            Loop loop,
            InstantSource clock,
            Executor validators,
            Executor largeValidators,
            TrafficMeters meters,
            LeaderAckNotices leaderAcks,
            WaitingBatches memory) {
        this.memory = memory;
        this.access = access;
        this.partitions = partitions;
        this.loop = loop;
        this.clock = clock;
        this.validators = validators;
        this.largeValidators = largeValidators;
        this.meters = meters;
        this.leaderAcks = leaderAcks;
    }

    /** Call this on the connection's loop. The answer may come on any loop. */
    public void append(Write write, Reply<AppendInfo> reply) {
        assert loop.inLoop();
        Append append = new Append(write, reply);
        if (!waiting.isEmpty() || write.transaction() != null) {
            append.count();
        }
        waiting.add(append);
        drain();
    }

    private void drain() {
        while (!validating && !waiting.isEmpty()) {
            // The batch leaves the queue first, because the answer to a refused one may bring the next write at once.
            Append next = waiting.remove();
            if (next.place == Place.LOOP && next.validate(Place.LOOP)) {
                next.dispatch();
                continue;
            }
            waiting.addFirst(next);
            next.count();
            if (copiedBytes.get() >= MAX_COPIED_BYTES) {
                return;
            }
            validating = true;
            // This waits for the current task to end, so that the request's other batches join the same group.
            loop.execute(this::validateElsewhere);
        }
    }

    /** Validates the first waiting batches off the loop. A large one goes alone, so that connections share the threads. */
    private void validateElsewhere() {
        Place place = waiting.element().place;
        boolean large = place == Place.LARGE_VALIDATOR;
        List<Append> group =
                waiting.stream().limit(large ? 1 : BATCHES_PER_TASK).toList();
        (large ? largeValidators : validators).execute(() -> {
            int done = validateSome(group, place);
            loop.execute(() -> {
                validating = false;
                for (int i = 0; i < done; i++) {
                    waiting.remove().dispatch();
                }
                drain();
            });
        });
    }

    /** Returns how many batches, from the first on, have been accepted or refused. */
    private int validateSome(List<Append> group, Place place) {
        int done = 0;
        while (done < group.size()
                && copiedBytes.get() < MAX_COPIED_BYTES
                && group.get(done).validate(place)) {
            done++;
        }
        return done;
    }

    private final class Append implements Reply<AppendInfo> {
        private final Write write;
        /** The client's bytes, until validation replaces them with a rewritten copy. */
        private ByteBuffer batch;

        private final int size;
        private final Reply<AppendInfo> reply;
        private final long arrivalNanos = System.nanoTime();
        /** Where the batch goes, once it has been found valid. */
        private @Nullable Replica target;

        private @Nullable TxnProducer producer;
        private Place place;
        private boolean counted;
        private int copySize;

        Append(Write write, Reply<AppendInfo> reply) {
            this.write = write;
            this.batch = write.batch().nioBuffer();
            this.size = batch.remaining();
            this.reply = reply;
            this.place = hasHeader() && BatchView.of(batch).isCompressed() ? Place.VALIDATOR : Place.LOOP;
        }

        void count() {
            if (!counted) {
                memory.addBatch(size);
                counted = true;
            }
        }

        /** Accepts or refuses the batch, or returns false if it turns out to need another {@link #place}. */
        boolean validate(Place here) {
            try {
                Transaction transaction = write.transaction();
                if (transaction != null) {
                    access.require(AccessOperation.WRITE, AccessResource.transactionalId(transaction.id()));
                }
                access.require(
                        AccessOperation.WRITE,
                        AccessResource.topic(write.partition().topic()));
                InternalTopic.refuse(write.partition().topic(), "write to it");
                Replica replica = partitions.replica(write.partition());
                LogConfig config = replica.config();
                Recompressor recompressor = config.recompressor().orElse(null);
                boolean recompresses = recompressor != null && hasHeader() && recompressor.changes(BatchView.of(batch));
                if (recompresses && here == Place.LOOP) {
                    place = Place.VALIDATOR;
                    return false;
                }
                ByteBuffer sent = batch;
                if (!validateWithin(config, here == Place.LARGE_VALIDATOR)) {
                    place = Place.LARGE_VALIDATOR;
                    return false;
                }
                producer = producerOfBatch();
                if (recompressor != null && recompresses) {
                    batch = recompressor.recompress(BatchView.of(batch), config.maxMessageBytes());
                }
                checkRewrittenSize(config);
                countCopyOf(sent);
                target = replica;
                return true;
            } catch (ApiException refused) {
                fail(refused);
            } catch (RuntimeException e) {
                LOG.error("A batch for {} could not be validated", write.partition(), e);
                fail(new ApiException(ErrorCode.INTERNAL, "The batch could not be validated: " + e));
            }
            release();
            return true;
        }

        private boolean hasHeader() {
            return size >= BatchView.HEADER_BYTES;
        }

        @SuppressWarnings("ReferenceEquality")
        private void countCopyOf(ByteBuffer sent) {
            if (batch != sent) {
                copySize = batch.capacity();
                memory.addBatch(copySize);
                copiedBytes.addAndGet(copySize);
            }
        }

        void release() {
            write.batch().release();
            if (counted) {
                memory.removeBatch(size);
            }
            if (copySize > 0) {
                memory.removeBatch(copySize);
                long before = copiedBytes.getAndAdd(-copySize);
                if (before >= MAX_COPIED_BYTES && before - copySize < MAX_COPIED_BYTES) {
                    loop.execute(ProducePipeline.this::drain);
                }
            }
        }

        /** Returns false if the batch needs a large validator, and is not on one. */
        private boolean validateWithin(LogConfig config, boolean large) {
            long maxInflatedBytes = large
                    ? maxInflatedBytes()
                    : Math.max(ALWAYS_USUAL_BYTES, Math.min(NEVER_USUAL_BYTES, USUAL_MAX_RATIO * size));
            try {
                batch = BatchValidator.validate(
                        batch,
                        new BatchValidator.Rules(
                                config.maxMessageBytes(),
                                config.maxDecompressedMessageBytes(),
                                maxInflatedBytes,
                                config.compact(),
                                config.timestampBounds().at(clock)));
                return true;
            } catch (ApiException refused) {
                if (refused.code() != ErrorCode.BATCH_TOO_LARGE || size > config.maxMessageBytes()) {
                    throw refused;
                }
                if (large) {
                    throw new ApiException(
                            ErrorCode.BATCH_TOO_LARGE,
                            refused.getMessage() + " Send smaller batches until every broker is upgraded.");
                }
                return false;
            }
        }

        private void checkRewrittenSize(LogConfig config) {
            if (batch.remaining() > config.maxMessageBytes()) {
                throw new ApiException(
                        ErrorCode.BATCH_TOO_LARGE,
                        "Encoded again, the batch has %d bytes, but max.message.bytes is %d. Nothing was stored."
                                .formatted(batch.remaining(), config.maxMessageBytes()));
            }
        }

        private long maxInflatedBytes() {
            return partitions.view().level().isAtLeast(FeatureLevel.V2) ? Long.MAX_VALUE : LEVEL_1_MAX_INFLATED_BYTES;
        }

        void dispatch() {
            Replica replica = target;
            if (replica != null) {
                replica.loop().execute(() -> appendTo(replica));
            }
        }

        private @Nullable TxnProducer producerOfBatch() {
            BatchView header = BatchView.of(batch);
            if (!header.isTransactional()) {
                return null;
            }
            Transaction transaction = write.transaction();
            if (transaction == null) {
                throw new ApiException(
                        ErrorCode.INVALID_REQUEST,
                        "The batch is part of a transaction, but the request has no transactional id. Nothing was stored.");
            }
            return new TxnProducer(
                    transaction.id(), header.producerId(), header.producerEpoch(), transaction.addsPartitions());
        }

        private void appendTo(Replica replica) {
            boolean handedOver = false;
            try {
                Leader leader = replica.leader();
                if (producer == null) {
                    if (write.acks() != Acks.ALL) {
                        leaderAcks.onWrite(write.partition().topic());
                    }
                    leader.appender().append(batch, write.acks(), write.timeoutMs(), this);
                } else {
                    handedOver = true;
                    leader.transactions().append(producer, batch, write.timeoutMs(), this, this::release);
                }
            } catch (ApiException notLeader) {
                if (!handedOver) {
                    replica.noteRefusal(batch);
                }
                fail(notLeader);
            } finally {
                if (!handedOver) {
                    release();
                }
            }
        }

        @Override
        public void ok(AppendInfo appended) {
            if (!appended.duplicate()) {
                meters.producedBytes().increment(size);
                meters.producedRecords().increment((double) (appended.endOffset() - appended.baseOffset()));
            }
            meters.produceTime().record(System.nanoTime() - arrivalNanos, TimeUnit.NANOSECONDS);
            Replica replica = target;
            if (appended.duplicate() && replica != null && replica.config().logAppendTime()) {
                answerWithStoredTime(replica, appended);
            } else {
                GuardedReply.deliver(reply, appended);
            }
        }

        /** A retry gets the log append time of its original, which only the log has. The write succeeds even without. */
        private void answerWithStoredTime(Replica replica, AppendInfo duplicate) {
            Reply<OptionalLong> answer = Reply.of(
                    timeMs -> GuardedReply.deliver(
                            reply, new AppendInfo(duplicate.baseOffset(), duplicate.endOffset(), true, timeMs)),
                    unreadable -> GuardedReply.deliver(reply, duplicate));
            answer.survives(() -> replica.leader().reads().logAppendTimeAt(duplicate.baseOffset(), answer));
        }

        @Override
        public void fail(ApiException failure) {
            meters.produceFailures().increment();
            GuardedReply.deliverFailure(reply, failure);
        }
    }
}
