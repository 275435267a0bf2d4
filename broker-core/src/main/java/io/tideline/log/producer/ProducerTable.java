package io.tideline.log.producer;

import io.tideline.log.format.Marker;
import io.tideline.log.format.SnapshotEntry;
import io.tideline.model.Failure;
import io.tideline.record.BatchView;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** The producers of one partition. Thread-safe. */
public final class ProducerTable {
    /** Beyond this many, the one that has been quiet longest is forgotten early. */
    public static final int MAX_PRODUCERS = 50_000;

    /** Far fewer, so that there is always a producer that may be forgotten. */
    public static final int MAX_OPEN_TRANSACTIONS = 10_000;

    private final UnstableOffsets unstable = new UnstableOffsets();

    /** In order of last use. */
    private final Map<Long, Producer> producers = new LinkedHashMap<>(4, 0.75f, true);

    /** Every batch from here on has been applied, and did nothing but add to what its producer remembers. */
    private long rewindLimit;

    /**
     * Decides whether a leader may append a client's batch.
     *
     * @param logIsNew the partition has never held a record, so no producer can have been forgotten
     * @return the base offset that the batch got before, if it is a retry
     * @throws Failure with {@code OUT_OF_ORDER_SEQUENCE}, {@code STALE_PRODUCER_EPOCH}, {@code INVALID_TRANSACTION_STATE}, or {@code UNAVAILABLE} if too many transactions are open
     */
    public synchronized OptionalLong check(BatchView batch, boolean logIsNew) {
        Producer known = producers.get(batch.producerId());
        if (batch.isTransactional() && (known == null || !known.isInTransaction())) {
            checkRoomForTransaction();
        }
        if (known == null) {
            if (logIsNew) {
                expectSequence(batch, 0);
            }
            return OptionalLong.empty();
        }
        checkEpoch(known, batch.producerId(), batch.producerEpoch());
        // A new epoch must not inherit a transaction: its commit would publish what the old epoch left unfinished.
        if (known.isInTransaction() && (!batch.isTransactional() || batch.producerEpoch() > known.epoch())) {
            throw new Failure(
                    ErrorCode.INVALID_TRANSACTION_STATE,
                    "Producer %d has had a transaction open since offset %d, and the batch is not part of it. Nothing was stored."
                            .formatted(batch.producerId(), known.transactionStart()));
        }
        if (batch.producerEpoch() > known.epoch()) {
            expectSequence(batch, 0);
            return OptionalLong.empty();
        }
        OptionalLong earlier = known.offsetOf(batch);
        if (earlier.isEmpty()) {
            expectSequence(batch, known.nextSequence());
        }
        return earlier;
    }

    /** @throws Failure with {@code STALE_PRODUCER_EPOCH} if the producer has written with a higher epoch */
    public synchronized void checkEpoch(long producerId, short epoch) {
        Producer known = producers.get(producerId);
        if (known != null) {
            checkEpoch(known, producerId, epoch);
        }
    }

    /**
     * Decides whether a leader may append a marker.
     *
     * @return false if it is there already
     * @throws Failure with {@code STALE_PRODUCER_EPOCH} or {@code NOT_COORDINATOR}
     */
    public synchronized boolean check(TransactionEnd end) {
        Producer known = producers.get(end.producerId());
        if (known == null) {
            return true;
        }
        checkEpoch(known, end.producerId(), end.producerEpoch());
        if (end.coordinatorEpoch() < known.coordinatorEpoch()) {
            throw new Failure(
                    ErrorCode.NOT_COORDINATOR,
                    "The marker for producer %d has coordinator epoch %d, but one of epoch %d is already here. Nothing was stored."
                            .formatted(end.producerId(), end.coordinatorEpoch(), known.coordinatorEpoch()));
        }
        return !end.bumpsEpoch() || end.producerEpoch() > known.epoch();
    }

    /**
     * Takes note of a batch that is in the log. Only a control batch needs to be whole.
     *
     * @param nowMs not the batch's timestamp, or a producer of old events would be forgotten between two retries
     * @return the transaction that the batch ends, if any
     */
    public synchronized Optional<EndedTransaction> apply(BatchView batch, long nowMs) {
        Producer producer = producer(batch.producerId());
        boolean wasOpen = producer.isInTransaction();
        long firstOffset = producer.transactionStart();
        producer.apply(batch, nowMs);
        if (batch.isControl() || batch.baseSequence() < 0 || wasOpen != producer.isInTransaction()) {
            rewindLimit = batch.endOffset();
        }
        if (wasOpen && !producer.isInTransaction()) {
            boolean aborted =
                    Marker.of(batch).filter(marker -> !marker.commit()).isPresent();
            return Optional.of(unstable.end(batch.producerId(), firstOffset, batch.baseOffset(), aborted));
        }
        if (!wasOpen && producer.isInTransaction()) {
            unstable.begin(batch.baseOffset());
        }
        return Optional.empty();
    }

    /** Where the earliest transaction without a committed marker begins, or {@link Long#MAX_VALUE}. Takes no lock. */
    public long firstUnstableOffset() {
        return unstable.first();
    }

    public void onCommitted(long highWatermark) {
        if (unstable.first() != UnstableOffsets.NONE) {
            synchronized (this) {
                unstable.onCommitted(highWatermark);
            }
        }
    }

    /** For a transaction that ended below the snapshot that was restored, which says nothing of it. */
    public synchronized void holdUntilCommitted(EndedTransaction ended) {
        unstable.holdUntilCommitted(ended);
    }

    public synchronized boolean knows(long producerId) {
        return producers.containsKey(producerId);
    }

    public synchronized boolean isInTransaction(long producerId, short epoch) {
        Producer known = producers.get(producerId);
        return known != null && known.isInTransaction() && known.epoch() == epoch;
    }

    /** Whether it remembers any producer that has ended a transaction here. */
    public synchronized boolean hasSeenMarkers() {
        return producers.values().stream().anyMatch(producer -> producer.coordinatorEpoch() >= 0);
    }

    public synchronized Optional<ActiveProducer> describe(long producerId) {
        return Optional.ofNullable(producers.get(producerId)).map(Producer::describe);
    }

    public synchronized List<ActiveProducer> describeAll() {
        return producers.values().stream()
                .map(Producer::describe)
                .sorted(Comparator.comparingLong(ActiveProducer::producerId))
                .toList();
    }

    /** Whether a replica that lacked this batch's header would know less about its producer. */
    public synchronized boolean dependsOn(BatchView batch) {
        Producer known = producers.get(batch.producerId());
        if (known == null) {
            return false;
        }
        return batch.isControl()
                ? known.hasNoBatches() && known.epoch() == batch.producerEpoch()
                : known.remembers(batch.endOffset() - 1);
    }

    public synchronized void forgetQuietSince(long timeMs) {
        producers.values().removeIf(producer -> producer.lastSeenMs() < timeMs && !producer.isInTransaction());
    }

    /** A producer that was last seen in the future would never count as quiet. */
    public synchronized void restampIfAhead(long nowMs, long toleranceMs) {
        for (Producer producer : producers.values()) {
            if (producer.lastSeenMs() > nowMs + toleranceMs) {
                producer.restamp(nowMs);
            }
        }
    }

    public synchronized List<SnapshotEntry> snapshot() {
        List<SnapshotEntry> entries = new ArrayList<>();
        producers.values().forEach(producer -> producer.addTo(entries));
        return entries;
    }

    /**
     * Goes back to how it was at a batch boundary, without reading the log.
     *
     * @return false if too much has happened since. The table must then be {@link #restore restored}
     */
    public synchronized boolean rewindTo(long offset) {
        return offset >= rewindLimit && producers.values().stream().allMatch(producer -> producer.rewindTo(offset));
    }

    /** @param offset where the snapshot is valid */
    public synchronized void restore(List<SnapshotEntry> snapshot, long offset) {
        rewindLimit = offset;
        producers.clear();
        unstable.clear();
        snapshot.forEach(entry -> producer(entry.producerId()).restore(entry));
        producers.values().stream()
                .filter(Producer::isInTransaction)
                .forEach(producer -> unstable.begin(producer.transactionStart()));
    }

    private Producer producer(long id) {
        Producer producer = producers.computeIfAbsent(id, Producer::new);
        if (producers.size() > MAX_PRODUCERS) {
            forgetQuietestBut(producer);
        }
        return producer;
    }

    /** One in a transaction stays, or its marker would end nothing and its aborted records would be read. */
    private void forgetQuietestBut(Producer newest) {
        for (Iterator<Producer> quietest = producers.values().iterator(); quietest.hasNext(); ) {
            Producer candidate = quietest.next();
            if (!candidate.isInTransaction() && !candidate.equals(newest)) {
                quietest.remove();
                return;
            }
        }
    }

    private void checkRoomForTransaction() {
        if (unstable.openCount() >= MAX_OPEN_TRANSACTIONS) {
            throw new Failure(
                    ErrorCode.UNAVAILABLE,
                    "The partition has %d open transactions, which is the limit. Nothing was stored. Retry once some have ended."
                            .formatted(unstable.openCount()));
        }
    }

    private static void checkEpoch(Producer known, long producerId, short epoch) {
        if (epoch < known.epoch()) {
            throw new Failure(
                    ErrorCode.STALE_PRODUCER_EPOCH,
                    "Producer %d sent epoch %d, but has already written with epoch %d. Nothing was stored."
                            .formatted(producerId, epoch, known.epoch()));
        }
    }

    private static void expectSequence(BatchView batch, int expected) {
        if (batch.baseSequence() != expected) {
            throw new Failure(
                    ErrorCode.OUT_OF_ORDER_SEQUENCE,
                    "Producer %d (epoch %d) sent sequence %d, but %d comes next. Nothing was stored."
                            .formatted(batch.producerId(), batch.producerEpoch(), batch.baseSequence(), expected));
        }
    }
}
