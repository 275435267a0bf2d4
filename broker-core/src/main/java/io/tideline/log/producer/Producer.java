package io.tideline.log.producer;

import io.tideline.log.format.Marker;
import io.tideline.log.format.SnapshotEntry;
import io.tideline.record.BatchView;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** One producer's last few batches in its current epoch. */
final class Producer {
    /** As many as a client may have in flight. */
    private static final int REMEMBERED = 5;

    /** A change of leader cuts at most the batches in flight. With as many to spare, that can be undone in place. */
    private static final int SLOTS = 2 * REMEMBERED;

    private static final int NONE = -1;

    private final long id;
    // A ring: of the batches seen in this epoch, the n-th is in slot n % SLOTS.
    private final long[] lastOffsets = new long[SLOTS];
    private final int[] lastSequences = new int[SLOTS];
    private final int[] offsetDeltas = new int[SLOTS];
    private long batches;
    /** How many of the last batches are still in their slots. */
    private int slotsInUse;

    private short epoch = NONE;
    private long lastSeenMs;
    private int coordinatorEpoch = NONE;
    private long transactionStart = NONE;

    Producer(long id) {
        this.id = id;
    }

    short epoch() {
        return epoch;
    }

    void restamp(long nowMs) {
        lastSeenMs = nowMs;
    }

    long lastSeenMs() {
        return lastSeenMs;
    }

    boolean isInTransaction() {
        return transactionStart != NONE;
    }

    long transactionStart() {
        return transactionStart;
    }

    int coordinatorEpoch() {
        return coordinatorEpoch;
    }

    /** Whether only a marker says which epoch it is in. */
    boolean hasNoBatches() {
        return batches == 0;
    }

    ActiveProducer describe() {
        return new ActiveProducer(
                id,
                epoch,
                batches == 0 ? OptionalInt.empty() : OptionalInt.of(lastSequences[slot(batches - 1)]),
                lastSeenMs,
                coordinatorEpoch == NONE ? OptionalInt.empty() : OptionalInt.of(coordinatorEpoch),
                isInTransaction() ? OptionalLong.of(transactionStart) : OptionalLong.empty());
    }

    int nextSequence() {
        return batches == 0 ? 0 : BatchView.sequenceAfter(lastSequences[slot(batches - 1)], 1);
    }

    /** The base offset of the remembered batch with exactly these sequence numbers. */
    OptionalLong offsetOf(BatchView retry) {
        for (long n = oldest(); n < batches; n++) {
            int slot = slot(n);
            if (lastSequences[slot] == retry.lastSequence() && offsetDeltas[slot] == retry.lastOffsetDelta()) {
                return OptionalLong.of(lastOffsets[slot] - offsetDeltas[slot]);
            }
        }
        return OptionalLong.empty();
    }

    boolean remembers(long lastOffset) {
        for (long n = oldest(); n < batches; n++) {
            if (lastOffsets[slot(n)] == lastOffset) {
                return true;
            }
        }
        return false;
    }

    void apply(BatchView batch, long nowMs) {
        enter(batch.producerEpoch(), nowMs);
        if (batch.isControl()) {
            transactionStart = NONE;
            coordinatorEpoch = Math.max(
                    coordinatorEpoch,
                    Marker.of(batch).map(Marker::coordinatorEpoch).orElse(NONE));
            return;
        }
        // A batch that compaction has emptied begins nothing: its marker may be gone.
        if (batch.isTransactional() && batch.recordCount() > 0 && !isInTransaction()) {
            transactionStart = batch.baseOffset();
        }
        if (batch.baseSequence() >= 0) {
            remember(batch.lastSequence(), batch.endOffset() - 1, batch.lastOffsetDelta());
        }
    }

    /** Forgets its batches from this offset on. Gives up, with false, rather than remember too few. */
    boolean rewindTo(long offset) {
        while (batches > 0 && lastOffsets[slot(batches - 1)] >= offset) {
            if (slotsInUse <= REMEMBERED) {
                return false;
            }
            batches--;
            slotsInUse--;
        }
        return true;
    }

    void restore(SnapshotEntry entry) {
        enter(entry.epoch(), entry.timestampMs());
        coordinatorEpoch = entry.coordinatorEpoch();
        transactionStart = entry.transactionStart();
        if (entry.lastOffset() >= 0 && entry.lastSequence() >= 0) {
            remember(entry.lastSequence(), entry.lastOffset(), entry.offsetDelta());
        }
    }

    /** Oldest first. Kafka writes only the last, and when it reads several it keeps the last. */
    void addTo(List<SnapshotEntry> entries) {
        if (batches == 0) {
            entries.add(entry(NONE, NONE, 0));
        }
        for (long n = oldest(); n < batches; n++) {
            entries.add(entry(lastSequences[slot(n)], lastOffsets[slot(n)], offsetDeltas[slot(n)]));
        }
    }

    private SnapshotEntry entry(int lastSequence, long lastOffset, int offsetDelta) {
        return new SnapshotEntry(
                id, epoch, lastSequence, lastOffset, offsetDelta, lastSeenMs, coordinatorEpoch, transactionStart);
    }

    private void enter(short newEpoch, long nowMs) {
        if (newEpoch != epoch) {
            epoch = newEpoch;
            batches = 0;
            slotsInUse = 0;
        }
        lastSeenMs = nowMs;
    }

    private void remember(int lastSequence, long lastOffset, int offsetDelta) {
        int slot = slot(batches++);
        slotsInUse = Math.min(SLOTS, slotsInUse + 1);
        lastSequences[slot] = lastSequence;
        lastOffsets[slot] = lastOffset;
        offsetDeltas[slot] = offsetDelta;
    }

    private long oldest() {
        return Math.max(0, batches - REMEMBERED);
    }

    private static int slot(long n) {
        return (int) (n % SLOTS);
    }
}
