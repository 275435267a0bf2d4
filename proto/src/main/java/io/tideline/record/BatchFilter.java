package io.tideline.record;

import static io.tideline.record.BatchView.HEADER_BYTES;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.OptionalLong;
import java.util.function.Predicate;

/**
 * Takes records out of a batch. What remains keeps the batch's offsets, epoch, producer fields and codec, even if it is
 * no record at all. Reusable; not thread-safe.
 */
public final class BatchFilter {
    private final RecordCursor records = new RecordCursor();
    private final BitSet kept = new BitSet();
    private BatchView batch = new BatchView();
    private boolean keepsTombstone;

    /** Decides which records stay. Borrows the view until the next call. */
    public void select(BatchView whole, Predicate<RecordCursor> stays) {
        batch = whole;
        kept.clear();
        keepsTombstone = false;
        records.wrap(whole);
        for (int i = 0; records.next(); i++) {
            if (stays.test(records)) {
                kept.set(i);
                keepsTombstone |= records.hasKey() && !records.hasValue();
            }
        }
    }

    public int keptCount() {
        return kept.cardinality();
    }

    public boolean keepsTombstone() {
        return keepsTombstone;
    }

    /** A new batch of the selected records, with this delete horizon or none. */
    public ByteBuffer rewrite(OptionalLong deleteHorizonMs) {
        var builder = new BatchBuilder(kept.isEmpty() ? HEADER_BYTES : batch.sizeInBytes());
        long baseTimestamp = deleteHorizonMs.orElse(BatchView.NO_TIMESTAMP);
        // A timestamp that no record has would get into the time index, which Kafka's tools call a mismatch.
        long maxTimestamp = kept.isEmpty() ? BatchView.NO_TIMESTAMP : Long.MIN_VALUE;
        records.rewind();
        for (int i = 0; i < kept.length() && records.next(); i++) {
            if (kept.get(i)) {
                if (builder.recordCount() == 0) {
                    baseTimestamp = deleteHorizonMs.orElse(records.timestamp());
                }
                maxTimestamp = Math.max(maxTimestamp, records.timestamp());
                builder.copy(records, baseTimestamp);
            }
        }
        Compression compression = kept.isEmpty() ? Compression.NONE : batch.compression();
        int attributes = (batch.attributes() & ~(BatchView.CODEC_BITS | BatchView.DELETE_HORIZON))
                | compression.id
                | (deleteHorizonMs.isPresent() ? BatchView.DELETE_HORIZON : 0);
        ByteBuffer out = builder.pack(compression);
        out.put(0, batch.buffer(), batch.start(), HEADER_BYTES)
                .putInt(BatchView.LENGTH, out.limit() - BatchView.LEADER_EPOCH)
                .putShort(BatchView.ATTRIBUTES, (short) attributes)
                .putLong(BatchView.BASE_TIMESTAMP, baseTimestamp)
                .putInt(BatchView.RECORD_COUNT, builder.recordCount());
        BatchView.of(out).setMaxTimestamp(maxTimestamp);
        return out;
    }
}
