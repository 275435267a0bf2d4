package io.tideline.record;

import java.io.InputStream;
import java.nio.ByteBuffer;

/** An input stream over the remaining bytes of a buffer, for a codec that reads streams. */
final class BufferInputStream extends InputStream {
    private final ByteBuffer bytes;

    BufferInputStream(ByteBuffer bytes) {
        this.bytes = bytes.slice();
    }

    @Override
    public int read() {
        return bytes.hasRemaining() ? bytes.get() & 0xFF : -1;
    }

    @Override
    public int read(byte[] target, int from, int length) {
        int count = Math.min(length, bytes.remaining());
        bytes.get(target, from, count);
        return count == 0 && length > 0 ? -1 : count;
    }

    /** Gzip asks this to learn whether another member follows. */
    @Override
    public int available() {
        return bytes.remaining();
    }
}
