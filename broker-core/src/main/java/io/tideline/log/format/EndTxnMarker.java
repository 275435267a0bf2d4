package io.tideline.log.format;

import io.tideline.model.ApiException;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** The control record that ends a transaction. */
public record EndTxnMarker(boolean commit, int coordinatorEpoch) {
    private static final int TYPE = 2;
    private static final int COORDINATOR_EPOCH = 2;
    private static final short ABORT = 0;
    private static final short COMMIT = 1;
    private static final int BATCH_BYTES = 78;

    /** Empty unless the whole batch is a control batch that still holds a well-formed marker. */
    public static Optional<EndTxnMarker> of(BatchView batch) {
        try {
            return batch.isControl() ? first(RecordCursor.over(batch)) : Optional.empty();
        } catch (ApiException malformed) {
            return Optional.empty();
        }
    }

    public static boolean isCommit(BatchView batch) {
        return of(batch).filter(EndTxnMarker::commit).isPresent();
    }

    public ByteBuffer toBatch(long producerId, short producerEpoch, long timestampMs) {
        // Key and value each begin with a version, which is 0.
        byte[] key = ByteBuffer.allocate(TYPE + Short.BYTES)
                .putShort(TYPE, commit ? COMMIT : ABORT)
                .array();
        byte[] value = ByteBuffer.allocate(COORDINATOR_EPOCH + Integer.BYTES)
                .putInt(COORDINATOR_EPOCH, coordinatorEpoch)
                .array();
        return new BatchBuilder(BATCH_BYTES)
                .append(timestampMs, key, value, List.of())
                .buildControl(producerId, producerEpoch);
    }

    private static Optional<EndTxnMarker> first(RecordCursor records) {
        if (!records.next()) {
            return Optional.empty();
        }
        ByteBuffer key = records.key();
        ByteBuffer value = records.value();
        if (key == null
                || value == null
                || key.limit() < TYPE + Short.BYTES
                || value.limit() < COORDINATOR_EPOCH + Integer.BYTES) {
            return Optional.empty();
        }
        short type = key.getShort(TYPE);
        return type == ABORT || type == COMMIT
                ? Optional.of(new EndTxnMarker(type == COMMIT, value.getInt(COORDINATOR_EPOCH)))
                : Optional.empty();
    }
}
