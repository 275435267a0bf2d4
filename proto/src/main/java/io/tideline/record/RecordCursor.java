package io.tideline.record;

import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A reusable cursor over the records of one batch, which checks their framing as it goes. It borrows the batch until
 * the next {@link #wrap}. The buffers that it hands out share memory with the batch, or with decompressed bytes that
 * are never reused.
 *
 * <p>Iterating takes constant memory, whatever the batch decompresses to. Only reading a field takes that field's size.
 */
public final class RecordCursor {
    /** The most heap that {@link #key} takes for an inflated key, or compaction for the growth of one rewritten batch. */
    static final long MAX_HELD_BYTES = Runtime.getRuntime().maxMemory() / 16;

    private static final int MAX_VARINT_BYTES = 5;
    private static final int MAX_VARLONG_BYTES = 10;

    private final RecordBytes bytes = new RecordBytes();
    private final int maxRecordBytes;
    private final long maxInflatedBytes;
    private boolean compressed;
    private int count;
    private long baseOffset;
    private long baseTimestamp;
    private boolean logAppendTime;

    private int index;
    private long position;
    private long limit;
    private int offsetDelta;
    private long timestamp;
    private long contentStart;
    private long keyStart;
    private int keyLength;
    private long valueStart;
    private int valueLength;
    private long headersStart;
    private int headerCount;

    // The fields of a record too large for the decompression window. They can be read only once, and in this order.
    private @Nullable ByteBuffer largeKey;
    private @Nullable ByteBuffer largeRest;

    public RecordCursor() {
        this(Integer.MAX_VALUE, Long.MAX_VALUE);
    }

    /** Creates a cursor that rejects a compressed batch with a longer record, or with more bytes of records in all. */
    RecordCursor(int maxRecordBytes, long maxInflatedBytes) {
        this.maxRecordBytes = maxRecordBytes;
        this.maxInflatedBytes = maxInflatedBytes;
    }

    /** A new cursor before the batch's first record. */
    public static RecordCursor over(BatchView batch) {
        return new RecordCursor().wrap(batch);
    }

    /**
     * Moves before the batch's first record.
     *
     * @throws ApiException with {@code CORRUPT_BATCH} if the start of the batch does not inflate
     */
    public RecordCursor wrap(BatchView batch) {
        bytes.wrap(batch);
        compressed = batch.isCompressed();
        position = 0;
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
     * @throws ApiException with {@code INVALID_RECORD} if it is malformed, or if bytes follow the last one, and with
     *     {@code CORRUPT_BATCH} if it does not inflate
     */
    public boolean next() {
        if (index >= count) {
            if (bytes.reach(position, 1) || count < 0) {
                throw refusal(
                        ErrorCode.INVALID_RECORD,
                        "The batch says that it has %d records, but more bytes follow them.".formatted(count));
            }
            bytes.closeBehind();
            return false;
        }
        largeKey = null;
        largeRest = null;
        limit = Long.MAX_VALUE;
        int length = readVarint();
        limit = position + length;
        if (compressed) {
            checkInflatedSize(length);
        }
        if (length < 1 || !bytes.reach(position, Math.min(length, RecordBytes.MAX_WINDOW_BYTES))) {
            throw malformed("its length does not fit the batch");
        }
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
        if (!bytes.reach(limit - 1, 1)) {
            throw malformed("its length does not fit the batch");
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

    public boolean hasKey() {
        return keyLength >= 0;
    }

    public boolean hasValue() {
        return valueLength >= 0;
    }

    /** @throws ApiException with {@code BATCH_TOO_LARGE} if it would inflate to more than a sixteenth of the heap */
    public @Nullable ByteBuffer key() {
        if (compressed && keyLength > MAX_HELD_BYTES) {
            throw refusal(ErrorCode.BATCH_TOO_LARGE, """
                    The key at offset %d inflates to %d bytes, and a key may take a sixteenth of the heap, which is %d. \
                    Raise -Xmx to read it.""".formatted(offset(), keyLength, MAX_HELD_BYTES));
        }
        return hasKey() ? keyField() : null;
    }

    /** Hashes the key in constant memory. Use it instead of reading any field of this record, not in addition. */
    public void digestKey(MessageDigest digest) {
        bytes.digest(digest, keyStart, Math.max(keyLength, 0));
    }

    public @Nullable ByteBuffer value() {
        return hasValue() ? afterKey(valueStart, valueLength) : null;
    }

    /** Returns a copy of the key. */
    public byte @Nullable [] keyBytes() {
        if (!hasKey()) {
            return null;
        }
        return isInWindow() ? bytes.copy(keyStart, keyLength) : copy(keyField());
    }

    /** Returns a copy of the value. */
    public byte @Nullable [] valueBytes() {
        if (!hasValue()) {
            return null;
        }
        return isInWindow() ? bytes.copy(valueStart, valueLength) : copy(afterKey(valueStart, valueLength));
    }

    public List<RecordHeader> headers() {
        if (headerCount == 0) {
            return List.of();
        }
        List<RecordHeader> headers = new ArrayList<>(headerCount);
        ByteBuffer encoded = afterKey(headersStart, (int) (limit - headersStart));
        for (int i = 0; i < headerCount; i++) {
            ByteBuffer name = take(encoded, Varints.get(encoded));
            int length = Varints.get(encoded);
            headers.add(new RecordHeader(name, length < 0 ? null : take(encoded, length)));
        }
        return headers;
    }

    /** The size of the key, value and headers, as they are encoded. */
    int contentBytes() {
        return (int) (limit - contentStart);
    }

    /** Writes the key, value and headers in constant memory. No field of this record may have been read before. */
    void writeContentTo(OutputStream out) throws IOException {
        bytes.writeTo(out, contentStart, contentBytes());
    }

    void rewind() {
        bytes.rewind();
        position = 0;
        index = 0;
    }

    /** Frees the codec's memory at once, for a caller that stops before the last record. */
    void release() {
        bytes.close();
    }

    int offsetDelta() {
        return offsetDelta;
    }

    private void checkInflatedSize(int length) {
        if (length > maxRecordBytes) {
            throw refusal(ErrorCode.INVALID_RECORD, """
                    Record %d of the batch inflates to %d bytes, but the limit is %d. Nothing was stored. Send smaller \
                    records, or raise max.decompressed.message.bytes.""".formatted(index + 1, length, maxRecordBytes));
        }
        if (limit > maxInflatedBytes) {
            throw refusal(
                    ErrorCode.BATCH_TOO_LARGE,
                    "The batch inflates to more than the limit of %d bytes.".formatted(maxInflatedBytes));
        }
    }

    private boolean isInWindow() {
        return bytes.holds(contentStart, contentBytes());
    }

    private ByteBuffer keyField() {
        if (isInWindow()) {
            return bytes.slice(keyStart, keyLength);
        }
        if (largeKey == null) {
            largeKey = bytes.slice(keyStart, Math.max(keyLength, 0));
        }
        return largeKey.slice();
    }

    private ByteBuffer afterKey(long start, int length) {
        if (isInWindow()) {
            return bytes.slice(start, length);
        }
        if (largeRest == null) {
            keyField();
            largeRest = bytes.slice(valueStart, (int) (limit - valueStart));
        }
        return largeRest.slice((int) (start - valueStart), length);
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
        for (int i = 0; i < maxBytes && position < limit && bytes.reach(position, 1); i++) {
            byte next = bytes.get(position++);
            zigzag |= (next & 0x7FL) << (7 * i);
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
        throw malformed("it ends in the middle of a number");
    }

    private static ByteBuffer take(ByteBuffer from, int length) {
        from.position(from.position() + length);
        return from.slice(from.position() - length, length);
    }

    private static byte[] copy(ByteBuffer field) {
        byte[] copy = new byte[field.remaining()];
        field.get(copy);
        return copy;
    }

    private ApiException malformed(String why) {
        return refusal(
                ErrorCode.INVALID_RECORD,
                "Record %d of the batch's %d is malformed: %s.".formatted(index + 1, count, why));
    }

    private ApiException refusal(ErrorCode code, String message) {
        release();
        return new ApiException(code, message);
    }
}
