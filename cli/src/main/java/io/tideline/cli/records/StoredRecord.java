package io.tideline.cli.records;

import io.tideline.client.BatchMetadata;
import io.tideline.client.ConsumerRecord;
import io.tideline.model.PartitionName;
import io.tideline.record.RecordCursor;
import io.tideline.record.RecordHeader;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record to print, whether it came from a broker or from a file.
 *
 * @param partition null for a file that has been moved out of its partition's directory
 * @param batch null where no format is printed: for a record from a file
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and a copy of every value would cost.
record StoredRecord(
        @Nullable PartitionName partition,
        long offset,
        long timestamp,
        byte @Nullable [] key,
        byte @Nullable [] value,
        List<RecordHeader> headers,
        @Nullable BatchMetadata batch) {

    StoredRecord(
            @Nullable PartitionName partition,
            long offset,
            long timestamp,
            byte @Nullable [] key,
            byte @Nullable [] value,
            List<RecordHeader> headers) {
        this(partition, offset, timestamp, key, value, headers, null);
    }

    static StoredRecord of(ConsumerRecord record) {
        List<RecordHeader> headers = record.headers().isEmpty()
                ? List.of()
                : record.headers().stream()
                        .map(header -> RecordHeader.of(header.keyBytes(), header.value()))
                        .toList();
        return new StoredRecord(
                new PartitionName(record.topic(), record.partition()),
                record.offset(),
                record.timestamp(),
                record.key(),
                record.value(),
                headers,
                record.batch());
    }

    static StoredRecord of(@Nullable PartitionName partition, RecordCursor record) {
        return new StoredRecord(
                partition,
                record.offset(),
                record.timestamp(),
                record.keyBytes(),
                record.valueBytes(),
                record.headers());
    }
}
