package io.tideline.record;

import static io.tideline.record.BatchView.HEADER_BYTES;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A builder that encodes records into one record batch. Append, then build once. Not thread-safe. */
public final class BatchBuilder {
    private static final int NULL_LENGTH = -1;
    private static final int MAX_BYTES = Integer.MAX_VALUE - 16;

    private ByteBuffer buffer;
    private int count;
    private long baseTimestamp;
    private long maxTimestamp = Long.MIN_VALUE;

    /** Builds on the heap, growing from this size as needed. */
    public BatchBuilder(int initialBytes) {
        this(ByteBuffer.allocate(Math.max(initialBytes, HEADER_BYTES)));
    }

    /**
     * Builds in the remaining bytes of {@code target}, which must hold at least a header. If the records outgrow it they
     * move to the heap.
     */
    public BatchBuilder(ByteBuffer target) {
        this.buffer = target.slice().position(HEADER_BYTES);
    }

    /** The size, before compression, of a batch that holds only this record. */
    public static int sizeOfBatchWith(byte @Nullable [] key, byte @Nullable [] value, List<RecordHeader> headers) {
        return Math.addExact(HEADER_BYTES, framed(bodyBytes(0, 0, contentBytes(key, value, headers))));
    }

    public int recordCount() {
        return count;
    }

    /** The batch's exact size before compression, including its header. */
    public int sizeInBytes() {
        return buffer.position();
    }

    /** Whether {@link #sizeInBytes} stays within {@code maxBytes} with this record. The first record always fits. */
    public boolean hasRoomFor(
            long timestamp, byte @Nullable [] key, byte @Nullable [] value, List<RecordHeader> headers, int maxBytes) {
        int body = bodyBytes(timestamp - baseTimestamp, count, contentBytes(key, value, headers));
        return count == 0 || framed(body) <= maxBytes - sizeInBytes();
    }

    public BatchBuilder append(
            long timestamp, byte @Nullable [] key, byte @Nullable [] value, List<RecordHeader> headers) {
        if (count == 0) {
            baseTimestamp = timestamp;
        }
        beginRecord(timestamp, count, contentBytes(key, value, headers));
        put(key);
        put(value);
        Varints.put(buffer, headers.size());
        for (int i = 0; i < headers.size(); i++) {
            put(headers.get(i).key());
            put(headers.get(i).value());
        }
        return this;
    }

    /** Builds a batch with no producer id. */
    public ByteBuffer build(Compression compression) {
        return build(compression, BatchView.NO_PRODUCER, -1, -1);
    }

    /** Builds the batch, from position 0 to the limit. Uncompressed, it shares memory with the builder's buffer. */
    public ByteBuffer build(Compression compression, long producerId, int producerEpoch, int baseSequence) {
        return build(compression, 0, producerId, producerEpoch, baseSequence);
    }

    /** Builds a batch that is part of its producer's transaction. */
    public ByteBuffer buildTransactional(
            Compression compression, long producerId, int producerEpoch, int baseSequence) {
        return build(compression, BatchView.TRANSACTIONAL, producerId, producerEpoch, baseSequence);
    }

    /** Builds a control batch, such as a transaction marker. Only a broker may write one, and consumers skip it. */
    public ByteBuffer buildControl(long producerId, int producerEpoch) {
        return build(Compression.NONE, BatchView.TRANSACTIONAL | BatchView.CONTROL, producerId, producerEpoch, -1);
    }

    private ByteBuffer build(Compression compression, int flags, long producerId, int producerEpoch, int baseSequence) {
        if (count == 0) {
            throw new IllegalStateException("A batch needs at least one record");
        }
        ByteBuffer batch = pack(compression);
        batch.put(BatchView.MAGIC, BatchView.VERSION)
                .putShort(BatchView.ATTRIBUTES, (short) (compression.id | flags))
                .putInt(BatchView.LENGTH, batch.limit() - BatchView.LEADER_EPOCH)
                .putInt(BatchView.LAST_OFFSET_DELTA, count - 1)
                .putLong(BatchView.BASE_TIMESTAMP, baseTimestamp)
                .putLong(BatchView.MAX_TIMESTAMP, maxTimestamp)
                .putInt(BatchView.RECORD_COUNT, count);
        BatchView view = BatchView.of(batch);
        view.stamp(0, -1);
        view.setProducer(producerId, producerEpoch, baseSequence);
        return batch;
    }

    /** Returns the records, compressed if need be, after room for a header. */
    private ByteBuffer pack(Compression compression) {
        if (compression == Compression.NONE) {
            return buffer.slice(0, sizeInBytes());
        }
        var out = new ByteSink(HEADER_BYTES + sizeInBytes() / 2, MAX_BYTES);
        out.advance(HEADER_BYTES);
        compression.compress(buffer.slice(HEADER_BYTES, sizeInBytes() - HEADER_BYTES), out);
        return out.toBuffer();
    }

    private void beginRecord(long timestamp, int offsetDelta, long contentBytes) {
        int body = bodyBytes(timestamp - baseTimestamp, offsetDelta, contentBytes);
        if (framed(body) > buffer.remaining()) {
            int needed = Math.addExact(sizeInBytes(), framed(body));
            int doubled = (int) Math.min(MAX_BYTES, 2L * buffer.capacity());
            buffer = ByteBuffer.allocate(Math.max(needed, doubled)).put(buffer.flip());
        }
        Varints.put(buffer, body);
        buffer.put((byte) 0);
        Varints.put(buffer, timestamp - baseTimestamp);
        Varints.put(buffer, offsetDelta);
        maxTimestamp = Math.max(maxTimestamp, timestamp);
        count++;
    }

    private void put(byte @Nullable [] field) {
        Varints.put(buffer, field == null ? NULL_LENGTH : field.length);
        if (field != null) {
            buffer.put(field);
        }
    }

    private void put(@Nullable ByteBuffer field) {
        Varints.put(buffer, field == null ? NULL_LENGTH : field.remaining());
        if (field != null) {
            buffer.put(field.duplicate());
        }
    }

    private static int framed(int bodyBytes) {
        return Math.addExact(Varints.sizeOf(bodyBytes), bodyBytes);
    }

    private static int bodyBytes(long timestampDelta, int offsetDelta, long contentBytes) {
        return Math.toIntExact(1 + Varints.sizeOf(timestampDelta) + Varints.sizeOf(offsetDelta) + contentBytes);
    }

    private static long contentBytes(byte @Nullable [] key, byte @Nullable [] value, List<RecordHeader> headers) {
        long bytes = fieldBytes(key == null ? NULL_LENGTH : key.length)
                + fieldBytes(value == null ? NULL_LENGTH : value.length)
                + Varints.sizeOf(headers.size());
        for (int i = 0; i < headers.size(); i++) {
            ByteBuffer headerValue = headers.get(i).value();
            bytes += fieldBytes(headers.get(i).key().remaining())
                    + fieldBytes(headerValue == null ? NULL_LENGTH : headerValue.remaining());
        }
        return bytes;
    }

    private static long fieldBytes(int length) {
        return (long) Varints.sizeOf(length) + Math.max(length, 0);
    }
}
