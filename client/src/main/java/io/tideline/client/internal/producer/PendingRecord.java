package io.tideline.client.internal.producer;

import io.tideline.record.BatchBuilder;
import io.tideline.record.RecordHeader;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A record that is not yet in a batch. It borrows the caller's arrays until {@code send} returns. */
@SuppressWarnings("ArrayRecordComponent") // Instances are never compared.
public record PendingRecord(
        OptionalInt partition,
        long timestamp,
        byte @Nullable [] key,
        byte @Nullable [] value,
        List<RecordHeader> headers,
        SendCallback callback) {

    /** The size of a batch that holds only this record. */
    int sizeAlone() {
        return BatchBuilder.sizeOfBatchWith(key, value, headers);
    }

    PendingRecord withCallback(SendCallback other) {
        return new PendingRecord(partition, timestamp, key, value, headers, other);
    }

    /** A copy that can outlive the call to {@code send}. */
    PendingRecord detached() {
        List<RecordHeader> copies = headers.stream().map(PendingRecord::copyOf).toList();
        return new PendingRecord(partition, timestamp, copyOf(key), copyOf(value), copies, callback);
    }

    private static RecordHeader copyOf(RecordHeader header) {
        return RecordHeader.of(header.keyBytes(), header.valueBytes());
    }

    private static byte @Nullable [] copyOf(byte @Nullable [] bytes) {
        return bytes == null ? null : bytes.clone();
    }
}
