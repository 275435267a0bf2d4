package io.tideline.record;

import static io.tideline.record.BatchView.HEADER_BYTES;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/**
 * Access to the encoded records of one batch, by byte position. Uncompressed records are read in place. Compressed ones
 * pass through a window that moves forward, and whose arrays are never reused, so slices stay valid.
 *
 * <p>Bytes that the window has left behind are decompressed again by a second reader, which also only moves forward. So
 * the fields of a record that is larger than the window cost memory only if someone asks for them.
 */
final class RecordBytes {
    /** The largest window, and so the largest record whose fields are inflated only once. */
    static final int MAX_WINDOW_BYTES = 1 << 20;

    private static final int MIN_WINDOW_BYTES = 512;
    private static final int USUAL_WINDOW_BYTES = 128 << 10;
    private static final int COPY_BYTES = 16 << 10;
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private Compression codec = Compression.NONE;
    private ByteBuffer packed = NOTHING;
    private @Nullable InflatingReader ahead;
    private @Nullable InflatingReader behind;
    private byte @Nullable [] copied;

    private ByteBuffer window = NOTHING;
    /** The byte at position p is {@code window[p - origin]}, if {@code origin <= p < end}. */
    private long origin;

    private long end;

    void wrap(BatchView batch) {
        close();
        int size = batch.sizeInBytes() - HEADER_BYTES;
        if (batch.isCompressed() && size > 0) {
            codec = batch.compression();
            packed = batch.buffer().slice(batch.start() + HEADER_BYTES, size);
            startInflating();
        } else {
            packed = NOTHING;
            window = batch.buffer();
            origin = -(batch.start() + HEADER_BYTES);
            end = size;
        }
    }

    /** Allows reading from position 0 again. A batch that fitted the first window is not inflated twice. */
    void rewind() {
        if (packed.hasRemaining() && (origin > 0 || ahead == null || !ahead.isClosed())) {
            close();
            startInflating();
        }
    }

    /**
     * Brings {@code count} bytes from {@code position} into the window, and returns whether the batch has them. Until a
     * rewind, no call may name a position before the last one's.
     */
    boolean reach(long position, int count) {
        return position + count <= end || slide(position, count);
    }

    /** Returns a byte that {@link #reach} has brought into the window. */
    byte get(long position) {
        return window.get((int) (position - origin));
    }

    boolean holds(long position, int count) {
        return position >= origin && position + count <= end;
    }

    /** Returns bytes that are known to exist. Those outside the window must be asked for in order, and only once. */
    ByteBuffer slice(long position, int count) {
        if (holds(position, count)) {
            return window.slice((int) (position - origin), count);
        }
        return ByteBuffer.wrap(copy(position, count));
    }

    /** Like {@link #slice}, in an array of its own. */
    byte[] copy(long position, int count) {
        byte[] bytes = new byte[count];
        read(position, bytes, count);
        return bytes;
    }

    /** Like {@link #slice}, in constant memory. */
    void writeTo(OutputStream out, long position, int count) throws IOException {
        if (copied == null) {
            copied = new byte[COPY_BYTES];
        }
        for (long done = 0; done < count; done += COPY_BYTES) {
            int piece = (int) Math.min(COPY_BYTES, count - done);
            read(position + done, copied, piece);
            out.write(copied, 0, piece);
        }
    }

    /** Like {@link #slice}, in constant memory. */
    void digest(MessageDigest digest, long position, int count) {
        if (holds(position, count)) {
            digest.update(slice(position, count));
            return;
        }
        try {
            writeTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest), position, count);
        } catch (IOException e) {
            throw new UncheckedIOException("A digest takes any bytes", e);
        }
    }

    /** Frees the second reader, which may have stopped anywhere. */
    void closeBehind() {
        if (behind != null) {
            behind.close();
            behind = null;
        }
    }

    /** Frees the codec's memory. Nothing outside the window can be reached afterwards. */
    void close() {
        if (ahead != null) {
            ahead.close();
            ahead = null;
        }
        closeBehind();
    }

    private void startInflating() {
        window = NOTHING;
        origin = 0;
        end = 0;
        ahead = new InflatingReader(codec, packed);
        slide(0, 1);
    }

    private boolean slide(long position, int count) {
        if (ahead == null || ahead.isClosed()) {
            return false;
        }
        long guess = Math.max(MIN_WINDOW_BYTES, 4L * Math.max(packed.remaining(), end));
        byte[] next = new byte[(int) Math.max(count, Math.min(USUAL_WINDOW_BYTES, guess))];
        int kept = (int) Math.max(0, end - position);
        if (kept > 0) {
            window.get((int) (position - origin), next, 0, kept);
        }
        int filled = kept + ahead.read(position + kept, next, kept, next.length - kept);
        if (filled > kept) {
            window = ByteBuffer.wrap(next);
            origin = position;
            end = position + filled;
        }
        return filled >= count;
    }

    private void read(long position, byte[] target, int count) {
        if (holds(position, count)) {
            window.get((int) (position - origin), target, 0, count);
            return;
        }
        if (behind == null) {
            behind = new InflatingReader(codec, packed);
        }
        if (behind.read(position, target, 0, count) < count) {
            throw new IllegalStateException("The batch changed while its records were being read");
        }
    }
}
