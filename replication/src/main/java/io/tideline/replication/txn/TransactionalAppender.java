package io.tideline.replication.txn;

import io.tideline.log.Log;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.replication.Acks;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** The writer of transactional batches and their markers to a leader's log. Call it on the replica's loop. */
public final class TransactionalAppender {
    private static final int MAX_REMEMBERED = 10_000;

    private record Decision(int coordinatorEpoch, long serial) {}

    private final LocalPartition replica;
    private final Log log;
    private final PartitionAppender appender;
    private final TransactionVerifier verifier;

    /** The last marker of each producer whose markers do not bump its epoch, as the log cannot tell those apart. */
    private final Map<Long, Decision> lastDecisions = new LinkedHashMap<>();

    public TransactionalAppender(
            LocalPartition replica, Log log, PartitionAppender appender, TransactionCheck coordinator) {
        this.replica = replica;
        this.log = log;
        this.appender = appender;
        this.verifier = new TransactionVerifier(replica.name(), replica.loop(), log, coordinator);
    }

    /**
     * Appends a client's transactional batch, once the coordinator has confirmed the transaction. The answer waits
     * for all in-sync replicas whatever the client asked, or it could commit a transaction of which failover loses a part.
     *
     * @param giveBack runs once, when the batch is the caller's again
     */
    public void append(
            TxnProducer producer, ByteBuffer batch, long timeoutMs, Reply<AppendInfo> reply, Runnable giveBack) {
        assert replica.loop().inLoop();
        int sequence = BatchView.of(batch).baseSequence();
        Reply<TxnProducer> admitted = Reply.of(
                confirmed -> {
                    try {
                        checkComesFirst(producer, sequence);
                        appender.append(batch, Acks.ALL, timeoutMs, reply);
                    } catch (ApiException early) {
                        appender.refuse(early, timeoutMs, reply);
                    } finally {
                        giveBack.run();
                    }
                },
                failure -> {
                    log.noteRefusal(batch);
                    giveBack.run();
                    reply.fail(failure);
                });
        // A copy stores no marker, so none could fence a batch that was being verified while the copy was promoted.
        if (admitted.survives(appender::checkWritable)) {
            verifier.admit(producer, timeoutMs, admitted);
        }
    }

    /**
     * Verifies a transaction for a coordinator that writes on the producer's behalf. That may store a
     * {@link #nextBatch} during {@code reply.ok}, and no later: after that a marker may have ended the transaction. The
     * answer comes on the loop, perhaps before this returns.
     */
    public void admit(TxnProducer producer, long timeoutMs, Reply<TxnProducer> reply) {
        assert replica.loop().inLoop();
        verifier.admit(producer, timeoutMs, reply);
    }

    /** The records as the next batch of an admitted producer, ready for {@code LeaderAppender.store}. */
    public ByteBuffer nextBatch(TxnProducer producer, BatchBuilder records) {
        int sequence = log.producer(producer.producerId())
                .filter(known -> known.epoch() == producer.producerEpoch())
                .map(ActiveProducer::lastSequence)
                .filter(OptionalInt::isPresent)
                .map(last -> BatchView.sequenceAfter(last.getAsInt(), 1))
                .orElse(0);
        return records.buildTransactional(Compression.NONE, producer.producerId(), producer.producerEpoch(), sequence);
    }

    /**
     * Appends a marker, and answers once it is committed. A repeat gets the same answer and ends no later transaction.
     * It fails with {@code NOT_COORDINATOR} if a newer coordinator has written for this producer, and with
     * {@code STALE_PRODUCER_EPOCH} if the producer has moved on, in which case nothing of the transaction is open here.
     *
     * @param serial tells a repeat from the next marker when the epoch is not bumped. It is the same for each repeat,
     *     and higher for each later transaction of this producer that this coordinator ends. The abort of a hanging
     *     transaction has none.
     */
    public void end(TransactionEnd end, OptionalLong serial, long timeoutMs, Reply<TransactionEnd> reply) {
        if (reply.survives(() -> storeMarker(end, serial))) {
            appender.afterCommit(end, timeoutMs, reply);
        }
    }

    /** As {@link #end}, but answers only once every in-sync replica has fsynced the marker. */
    public void endAndFlush(TransactionEnd end, OptionalLong serial, long timeoutMs, Reply<TransactionEnd> reply) {
        if (reply.survives(() -> storeMarker(end, serial))) {
            appender.requireFlush();
            appender.afterCommit(end, timeoutMs, reply);
        }
    }

    /**
     * The producer whose open transaction an operator's abort names, if it has one.
     *
     * @throws ApiException unless the marker is an abort, and its epochs are no older than those that the log has seen
     */
    public Optional<ActiveProducer> openTransactionFor(TransactionEnd abort) {
        if (abort.commit()) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, "Only its coordinator can commit a transaction.");
        }
        Optional<ActiveProducer> known = log.producer(abort.producerId());
        known.ifPresent(producer -> {
            if (abort.producerEpoch() < producer.epoch()) {
                throw new ApiException(
                        ErrorCode.STALE_PRODUCER_EPOCH, "The producer is in epoch " + producer.epoch() + " by now.");
            }
            if (abort.coordinatorEpoch() < producer.coordinatorEpoch().orElse(Integer.MIN_VALUE)) {
                throw laterCoordinator();
            }
        });
        return known.filter(producer -> producer.transactionStart().isPresent());
    }

    /** The producers that the log knows, in order of id. */
    public List<ActiveProducer> producers() {
        assert replica.loop().inLoop();
        return log.producers();
    }

    public Optional<ActiveProducer> producer(long producerId) {
        return log.producer(producerId);
    }

    public void close(ApiException notLeader) {
        verifier.close(notLeader);
    }

    private void storeMarker(TransactionEnd end, OptionalLong serial) {
        if (isRepeat(end, serial)) {
            return;
        }
        if (serial.isPresent()) {
            checkNotDeposed(end);
        }
        appender.storeMarker(end);
        if (!end.bumpsEpoch()) {
            // A marker that bumps the epoch fences the writes that it overtook, and has no bearing on later ones.
            verifier.onMarker(end.producerId());
            serial.ifPresent(number -> remember(end.producerId(), new Decision(end.coordinatorEpoch(), number)));
        }
    }

    /** The log checks this too, except in a promoted copy, where it may hold the epochs of the source's coordinators. */
    private void checkNotDeposed(TransactionEnd end) {
        Decision last = lastDecisions.get(end.producerId());
        if (last != null && end.coordinatorEpoch() < last.coordinatorEpoch()) {
            throw laterCoordinator();
        }
    }

    private static ApiException laterCoordinator() {
        return new ApiException(ErrorCode.NOT_COORDINATOR, "A later coordinator has written for the producer.");
    }

    private boolean isRepeat(TransactionEnd end, OptionalLong serial) {
        Decision last = lastDecisions.get(end.producerId());
        return last != null
                && serial.isPresent()
                && last.coordinatorEpoch() == end.coordinatorEpoch()
                && serial.getAsLong() <= last.serial();
    }

    /** A producer whose epoch changes with each transaction begins each at sequence 0. */
    private void checkComesFirst(TxnProducer producer, int sequence) {
        if (producer.addsPartitions() && sequence != 0 && !log.knowsProducer(producer.producerId())) {
            throw new ApiException(
                    ErrorCode.OUT_OF_ORDER_SEQUENCE,
                    "Producer %d (epoch %d) sent sequence %d to %s, but 0 comes first. Nothing was stored."
                            .formatted(producer.producerId(), producer.producerEpoch(), sequence, replica));
        }
    }

    private void remember(long producerId, Decision decision) {
        lastDecisions.remove(producerId);
        lastDecisions.put(producerId, decision);
        if (lastDecisions.size() > MAX_REMEMBERED) {
            lastDecisions.remove(lastDecisions.keySet().iterator().next());
        }
    }
}
