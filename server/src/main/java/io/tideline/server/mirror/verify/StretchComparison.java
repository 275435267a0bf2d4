package io.tideline.server.mirror.verify;

import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.v1.VerifyMirrorResponse;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The comparison of one stretch of offsets on both sides. Compaction keeps a batch's first and last offset, so batches
 * pair up by offset, and only those whose bytes differ are decompressed.
 */
final class StretchComparison {
    private static final int MAX_DIFFERENCES = 10;

    /**
     * What one side has of the stretch.
     *
     * @param removedBelow a record that it lacks below this offset has rightly gone: retention or compaction took it
     */
    record Side(ByteBuffer batches, long removedBelow) {}

    private final long from;
    private final long to;
    private final Side source;
    private final Side copy;
    private final VerifyMirrorResponse.Builder result = VerifyMirrorResponse.newBuilder();

    private StretchComparison(long from, long to, Side source, Side copy) {
        this.from = from;
        this.to = to;
        this.source = source;
        this.copy = copy;
    }

    /** Transaction markers are compared too, but count only if they differ. */
    static VerifyMirrorResponse.Builder compare(long from, long to, Side source, Side copy) {
        return new StretchComparison(from, to, source, copy).run();
    }

    private VerifyMirrorResponse.Builder run() {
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
        return result.setNextOffset(to);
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
            differ(
                    Math.max(1, original.recordCount()),
                    "The batches at offset %d differ in their offsets, epoch, producer or type.",
                    original.baseOffset());
        } else if (copied != null && !copied.hasValidChecksum()) {
            differ(Math.max(1, copied.recordCount()), "The batch at offset %d is damaged here.", copied.baseOffset());
        } else if (original != null
                && copied != null
                && original.baseOffset() >= from
                && original.endOffset() <= to
                && original.bytes().equals(copied.bytes())) {
            result.setEqualRecords(result.getEqualRecords() + (either.isControl() ? 0 : either.recordCount()));
        } else if (original != null && !original.hasValidChecksum()) {
            differ(
                    Math.max(1, original.recordCount()),
                    "The batch at offset %d is damaged at the source.",
                    original.baseOffset());
        } else {
            compareRecords(
                    original == null ? null : first(original),
                    copied == null ? null : first(copied),
                    either.isControl() ? 0 : 1);
        }
    }

    /** Each cursor is at a record, or null once it has none left. */
    private void compareRecords(@Nullable RecordCursor original, @Nullable RecordCursor copied, int weight) {
        while (original != null || copied != null) {
            if (original != null && copied != null && original.offset() == copied.offset()) {
                if (isSameRecord(original, copied)) {
                    result.setEqualRecords(result.getEqualRecords() + weight);
                } else {
                    differ(1, "The records at offset %d differ.", original.offset());
                }
                original = next(original);
                copied = next(copied);
            } else if (original != null && (copied == null || original.offset() < copied.offset())) {
                lacks(copy, original.offset(), weight, "The record at offset %d is missing here.");
                original = next(original);
            } else if (copied != null) {
                lacks(source, copied.offset(), weight, "The record at offset %d is missing at the source.");
                copied = next(copied);
            }
        }
    }

    private void lacks(Side side, long offset, int weight, String otherwise) {
        if (offset < side.removedBelow()) {
            result.setRemovedRecords(result.getRemovedRecords() + weight);
        } else {
            differ(1, otherwise, offset);
        }
    }

    private void differ(int records, String format, long offset) {
        result.setDifferentRecords(result.getDifferentRecords() + records);
        if (result.getDifferencesCount() < MAX_DIFFERENCES) {
            result.addDifferences(format.formatted(offset));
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
