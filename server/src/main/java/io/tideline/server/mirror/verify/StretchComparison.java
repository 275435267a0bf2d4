package io.tideline.server.mirror.verify;

import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The comparison of one stretch of offsets on both sides. Compaction keeps a batch's first and last offset, so batches
 * pair up by offset, and unless the topic is compacted only those whose bytes differ are decompressed.
 */
final class StretchComparison {
    /**
     * What one side has of the stretch.
     *
     * @param removedBelow retention has taken what it lacks below this offset
     */
    record Side(ByteBuffer batches, long removedBelow) {}

    private final long from;
    private final long to;
    private final Side source;
    private final Side copy;
    private final @Nullable CompactionCheck compaction;
    private final VerificationTally tally;

    private StretchComparison(
            long from, long to, Side source, Side copy, @Nullable CompactionCheck compaction, VerificationTally tally) {
        this.from = from;
        this.to = to;
        this.source = source;
        this.copy = copy;
        this.compaction = compaction;
        this.tally = tally;
    }

    /**
     * Transaction markers are compared too, but count only if they differ.
     *
     * @param compaction judges the records that one side lacks, if the topic is compacted
     */
    static void compare(
            long from, long to, Side source, Side copy, @Nullable CompactionCheck compaction, VerificationTally tally) {
        new StretchComparison(from, to, source, copy, compaction, tally).run();
    }

    private void run() {
        Deque<BatchView> originals = batchesOf(source);
        Deque<BatchView> copies = batchesOf(copy);
        while (!originals.isEmpty() || !copies.isEmpty()) {
            BatchView original = originals.peek();
            BatchView copied = copies.peek();
            if (copied == null || (original != null && original.endOffset() <= copied.baseOffset())) {
                compare(originals.remove(), null);
            } else if (original == null || copied.endOffset() <= original.baseOffset()) {
                compare(null, copies.remove());
            } else {
                compare(originals.remove(), copies.remove());
            }
        }
        tally.response().setNextOffset(to);
    }

    private Deque<BatchView> batchesOf(Side side) {
        Deque<BatchView> batches = new ArrayDeque<>();
        for (int at = side.batches().position(); at < side.batches().limit(); ) {
            BatchView batch = new BatchView().wrap(side.batches(), at);
            at += batch.sizeInBytes();
            if (batch.endOffset() > from && batch.baseOffset() < to) {
                batches.add(batch);
            }
        }
        return batches;
    }

    private void compare(@Nullable BatchView original, @Nullable BatchView copied) {
        BatchView either = Objects.requireNonNullElseGet(original, () -> Objects.requireNonNull(copied));
        if (original != null && copied != null && !isSameBatch(original, copied)) {
            tally.different(
                    Math.max(1, original.recordCount()),
                    "The batches at offset %d differ in their offsets, epoch, producer or type.",
                    original.baseOffset());
        } else if (copied != null && !copied.hasValidChecksum()) {
            tally.different(
                    Math.max(1, copied.recordCount()), "The batch at offset %d is damaged here.", copied.baseOffset());
        } else if (original != null
                && copied != null
                && original.baseOffset() >= from
                && original.endOffset() <= to
                && original.bytes().equals(copied.bytes())) {
            tally.equal(either.isControl() ? 0 : either.recordCount());
            if (compaction != null) {
                for (RecordCursor record = first(copied); record != null; record = next(record)) {
                    compaction.onRecord(copied, record, CompactionCheck.BOTH);
                }
            }
        } else if (original != null && !original.hasValidChecksum()) {
            tally.different(
                    Math.max(1, original.recordCount()),
                    "The batch at offset %d is damaged at the source.",
                    original.baseOffset());
        } else {
            compareRecords(original, copied, either.isControl() ? 0 : 1);
        }
    }

    /** Each cursor is at a record, or null once it has none left. */
    private void compareRecords(@Nullable BatchView ofSource, @Nullable BatchView ofCopy, int weight) {
        RecordCursor original = ofSource == null ? null : first(ofSource);
        RecordCursor copied = ofCopy == null ? null : first(ofCopy);
        while (original != null || copied != null) {
            if (original != null && copied != null && original.offset() == copied.offset()) {
                if (isSameRecord(original, copied)) {
                    tally.equal(weight);
                } else {
                    tally.different(1, "The records at offset %d differ.", original.offset());
                }
                onRecord(Objects.requireNonNull(ofSource), original, CompactionCheck.BOTH);
                original = next(original);
                copied = next(copied);
            } else if (original != null && (copied == null || original.offset() < copied.offset())) {
                onRecord(Objects.requireNonNull(ofSource), original, CompactionCheck.SOURCE);
                original = next(original);
            } else if (copied != null) {
                onRecord(Objects.requireNonNull(ofCopy), copied, CompactionCheck.COPY);
                copied = next(copied);
            }
        }
    }

    /** @param sides those that have the record */
    private void onRecord(BatchView batch, RecordCursor record, int sides) {
        if (compaction != null) {
            compaction.onRecord(batch, record, sides);
        } else if (sides != CompactionCheck.BOTH) {
            boolean missingHere = sides == CompactionCheck.SOURCE;
            if (record.offset() < (missingHere ? copy : source).removedBelow()) {
                tally.removed(batch.isControl() ? 0 : 1);
            } else {
                tally.missing(record.offset(), missingHere);
            }
        }
    }

    private @Nullable RecordCursor first(BatchView batch) {
        return next(RecordCursor.over(batch));
    }

    private @Nullable RecordCursor next(RecordCursor cursor) {
        while (cursor.next()) {
            if (cursor.offset() >= from && cursor.offset() < to) {
                return cursor;
            }
        }
        return null;
    }

    private static boolean isSameBatch(BatchView one, BatchView other) {
        return one.baseOffset() == other.baseOffset()
                && one.endOffset() == other.endOffset()
                && one.leaderEpoch() == other.leaderEpoch()
                && one.producerId() == other.producerId()
                && one.producerEpoch() == other.producerEpoch()
                && one.baseSequence() == other.baseSequence()
                && one.isTransactional() == other.isTransactional()
                && one.isControl() == other.isControl();
    }

    private static boolean isSameRecord(RecordCursor one, RecordCursor other) {
        return one.timestamp() == other.timestamp()
                && Objects.equals(one.key(), other.key())
                && Objects.equals(one.value(), other.value())
                && one.headers().equals(other.headers());
    }
}
