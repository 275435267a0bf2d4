package io.tideline.wire;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Queue;

/** A {@link Framed} as the bytes of one protobuf message. Leaves the buffers' own indexes alone. */
final class FramedStream extends InputStream implements Drainable, KnownLength {
    /** gRPC takes only arrays. Direct buffers pass through this one, which is small enough to stay in the cache. */
    private static final ThreadLocal<byte[]> SCRATCH = ThreadLocal.withInitial(() -> new byte[32 * 1024]);

    private final Queue<ByteBuf> pieces = new ArrayDeque<>();
    private int remaining;

    FramedStream(Framed<?> message) {
        add(Unpooled.wrappedBuffer(prefix(message)));
        message.records().forEach(piece -> add(piece.duplicate()));
    }

    private void add(ByteBuf piece) {
        if (piece.isReadable()) {
            pieces.add(piece);
            remaining += piece.readableBytes();
        }
    }

    /** The header's fields, then the tag and length of the records. */
    private static byte[] prefix(Framed<?> message) {
        int recordBytes = message.recordBytes();
        int size = message.header().getSerializedSize()
                + CodedOutputStream.computeTagSize(Framed.RECORDS_FIELD)
                + CodedOutputStream.computeUInt32SizeNoTag(recordBytes);
        byte[] prefix = new byte[size];
        CodedOutputStream out = CodedOutputStream.newInstance(prefix);
        try {
            message.header().writeTo(out);
            out.writeTag(Framed.RECORDS_FIELD, WireFormat.WIRETYPE_LENGTH_DELIMITED);
            out.writeUInt32NoTag(recordBytes);
        } catch (IOException e) {
            throw new UncheckedIOException("a message outgrew the size that it computed", e);
        }
        return prefix;
    }

    @Override
    public int drainTo(OutputStream target) throws IOException {
        int drained = remaining;
        byte[] scratch = SCRATCH.get();
        for (ByteBuf piece = pieces.poll(); piece != null; piece = pieces.poll()) {
            if (piece.hasArray()) {
                target.write(piece.array(), piece.arrayOffset() + piece.readerIndex(), piece.readableBytes());
                continue;
            }
            while (piece.isReadable()) {
                int length = Math.min(scratch.length, piece.readableBytes());
                piece.readBytes(scratch, 0, length);
                target.write(scratch, 0, length);
            }
        }
        remaining = 0;
        return drained;
    }

    @Override
    public int available() {
        return remaining;
    }

    @Override
    public int read() {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] target, int offset, int length) {
        ByteBuf piece = pieces.peek();
        if (piece == null) {
            return length == 0 ? 0 : -1;
        }
        int count = Math.min(length, piece.readableBytes());
        piece.readBytes(target, offset, count);
        if (!piece.isReadable()) {
            pieces.remove();
        }
        remaining -= count;
        return count;
    }
}
