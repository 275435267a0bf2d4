package io.tideline.record;

import static io.tideline.record.BatchView.HEADER_BYTES;

import io.tideline.model.Failure;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Walks the records of one batch, checking their framing as it goes. Reusable. The buffers that it hands out share memory
 * with the batch, or with an inflated copy that is never reused.
 */
public final class RecordCursor {
    private static final int MAX_VARINT_BYTES = 5;
    private static final int MAX_VARLONG_BYTES = 10;
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private ByteBuffer buffer = NOTHING;
    private int firstRecord;
    private int batchEnd;
    private int count;
    private long baseOffset;
    private long baseTimestamp;
    private boolean logAppendTime;

    private int index;
    private int position;
    private int limit;
    private int offsetDelta;
    private long timestamp;
    private int contentStart;
    private int keyStart;
    private int keyLength;
    private int valueStart;
    private int valueLength;
    private int headersStart;
    private int headerCount;

    /** A new cursor before the batch's first record. */
    public static RecordCursor over(BatchView batch) {
        return new RecordCursor().wrap(batch);
    }

    /**
     * Moves before the batch's first record.
     *
     * @throws Failure if the batch does not inflate, or inflates past {@link Compression#MAX_INFLATED_BYTES}
     */
    public RecordCursor wrap(BatchView batch) {
        buffer = batch.buffer();
        position = batch.start() + HEADER_BYTES;
        batchEnd = batch.start() + batch.sizeInBytes();
        if (batch.isCompressed() && position < batchEnd) {
            buffer = batch.compression()
                    .inflate(buffer.slice(position, batchEnd - position), Compression.MAX_INFLATED_BYTES);
            position = 0;
            batchEnd = buffer.limit();
        }
        firstRecord = position;
        index = 0;
        count = batch.recordCount();
        baseOffset = batch.baseOffset();
        logAppendTime = batch.hasLogAppendTime();
        baseTimestamp = logAppendTime ? batch.maxTimestamp() : batch.baseTimestamp();
        return this;
    }

    /**
     * Moves to the next record, if there is one.
     *
     * @throws Failure with {@code INVALID_RECORD} if it is malformed, or if bytes follow the last one
     */
    public boolean next() {
        if (index >= count) {
            if (position != batchEnd || count < 0) {
                throw new Failure(
                        ErrorCode.INVALID_RECORD,
                        "The batch says that it has %d records, but %d bytes follow them."
                                .formatted(count, batchEnd - position));
            }
            return false;
        }
        limit = batchEnd;
        int length = readVarint();
        if (length < 1 || length > batchEnd - position) {
            throw malformed("its length does not fit the batch");
        }
        limit = position + length;
        position++; // The record's attributes, of which none is defined.
        long timestampDelta = readVarlong(MAX_VARLONG_BYTES);
        timestamp = logAppendTime ? baseTimestamp : baseTimestamp + timestampDelta;
        offsetDelta = readVarint();
        contentStart = position;
        keyLength = skipField();
        keyStart = position - Math.max(keyLength, 0);
        valueLength = skipField();
        valueStart = position - Math.max(valueLength, 0);
        skipHeaders();
        if (position != limit) {
            throw malformed("it is longer than its fields");
        }
        index++;
        return true;
    }

    public long offset() {
        return baseOffset + offsetDelta;
    }

    public long timestamp() {
        return timestamp;
    }

    boolean hasKey() {
        return keyLength >= 0;
    }

    public boolean hasValue() {
        return valueLength >= 0;
    }

    public @Nullable ByteBuffer key() {
        return hasKey() ? buffer.slice(keyStart, keyLength) : null;
    }

    public @Nullable ByteBuffer value() {
        return hasValue() ? buffer.slice(valueStart, valueLength) : null;
    }

    /** A copy. */
    public byte @Nullable [] keyBytes() {
        return hasKey() ? copy(keyStart, keyLength) : null;
    }

    /** A copy. */
    public byte @Nullable [] valueBytes() {
        return hasValue() ? copy(valueStart, valueLength) : null;
    }

    public List<RecordHeader> headers() {
        if (headerCount == 0) {
            return List.of();
        }
        List<RecordHeader> headers = new ArrayList<>(headerCount);
        position = headersStart;
        for (int i = 0; i < headerCount; i++) {
            int nameLength = skipField();
            ByteBuffer name = buffer.slice(position - nameLength, nameLength);
            int length = skipField();
            headers.add(new RecordHeader(name, length < 0 ? null : buffer.slice(position - length, length)));
        }
        return headers;
    }

    /** The key, value and headers, as they are encoded. */
    ByteBuffer content() {
        return buffer.slice(contentStart, limit - contentStart);
    }

    void rewind() {
        position = firstRecord;
        index = 0;
    }

    int offsetDelta() {
        return offsetDelta;
    }

    private void skipHeaders() {
        headerCount = readVarint();
        headersStart = position;
        if (headerCount < 0) {
            throw malformed("its header count is negative");
        }
        for (int i = 0; i < headerCount; i++) {
            if (skipField() < 0) {
                throw malformed("a header has no key");
            }
            skipField();
        }
    }

    /** Returns the field's length, or -1 for null. */
    private int skipField() {
        int length = readVarint();
        if (length < -1 || length > limit - position) {
            throw malformed("a field's length does not fit the record");
        }
        position += Math.max(length, 0);
        return length;
    }

    private int readVarint() {
        long value = readVarlong(MAX_VARINT_BYTES);
        if (value != (int) value) {
            throw malformed("a number is out of range");
        }
        return (int) value;
    }

    private long readVarlong(int maxBytes) {
        long zigzag = 0;
        for (int i = 0; i < maxBytes && position < limit; i++) {
            byte next = buffer.get(position++);
            zigzag |= (next & 0x7FL) << (7 * i);
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
        throw malformed("it ends in the middle of a number");
    }

    private byte[] copy(int start, int length) {
        byte[] bytes = new byte[length];
        buffer.get(start, bytes);
        return bytes;
    }

    private Failure malformed(String why) {
        return new Failure(
                ErrorCode.INVALID_RECORD,
                "Record %d of the batch's %d is malformed: %s.".formatted(index + 1, count, why));
    }
}
