package io.tideline.testkit.network;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The scanner of a stream of frames that begin with a header of fixed size. It copies only the frames that are wanted. */
final class FrameScanner {
    private static final int MAX_WANTED_BYTES = 4 << 20;

    interface Format {
        /** The number of bytes that follow this header. If it is negative, the stream is not of this format. */
        int bodyBytes(ByteBuffer header);

        /** Takes each header once, and returns whether its frame should go to {@link #onFrame}. */
        boolean wants(ByteBuffer header);

        /** @param frame the header and the body */
        void onFrame(ByteBuffer frame);
    }

    private final Format format;
    private final ByteBuffer header;
    private @Nullable ByteBuffer wanted;
    private long bodyLeft;

    /** @param prefaceBytes how many bytes come before the first frame */
    FrameScanner(int prefaceBytes, int headerBytes, Format format) {
        this.format = format;
        this.header = ByteBuffer.allocate(headerBytes);
        this.bodyLeft = prefaceBytes;
    }

    /** Takes the next bytes of the stream, and leaves their buffer as it is. */
    void scan(ByteBuf next) {
        ByteBuf bytes = next.slice();
        while (bytes.isReadable()) {
            if (bodyLeft == 0) {
                readHeader(bytes);
            } else {
                readBody(bytes);
            }
            if (bodyLeft == 0 && wanted != null) {
                format.onFrame(wanted.flip());
                wanted = null;
            }
        }
    }

    private void readHeader(ByteBuf bytes) {
        header.put(bytes.readByte());
        if (header.hasRemaining()) {
            return;
        }
        int size = format.bodyBytes(header);
        bodyLeft = size < 0 ? Long.MAX_VALUE : size;
        if (size >= 0 && format.wants(header) && size <= MAX_WANTED_BYTES) {
            wanted = ByteBuffer.allocate(header.capacity() + size).put(header.array());
        }
        header.clear();
    }

    private void readBody(ByteBuf bytes) {
        ByteBuf part = bytes.readSlice((int) Math.min(bodyLeft, bytes.readableBytes()));
        bodyLeft -= part.readableBytes();
        if (wanted != null) {
            wanted.put(part.nioBuffer());
        }
    }
}
