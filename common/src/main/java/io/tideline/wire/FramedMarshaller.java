package io.tideline.wire;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import com.google.protobuf.WireFormat;
import io.grpc.HasByteBuffer;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.PooledByteBufAllocator;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The gRPC marshaller of {@link Framed} messages. Inbound, the HTTP/2 frames are gathered into one direct buffer, so
 * that a batch can be checked and written to a file where it lies; the records never touch the heap.
 */
public final class FramedMarshaller<H extends MessageLite> implements MethodDescriptor.Marshaller<Framed<H>> {
    /** The most that a request may hold apart from records, since that part is parsed onto the heap. */
    public static final int MAX_HEADER_BYTES = 2 << 20;

    private static final int LOOK_AHEAD_BYTES = 256;
    private static final int RECORDS_TAG = Framed.RECORDS_FIELD << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;

    private final Parser<H> parser;

    public FramedMarshaller(Parser<H> parser) {
        this.parser = parser;
    }

    public static void checkHeaderSize(int bytes) {
        if (bytes > MAX_HEADER_BYTES) {
            throw OversizedRequest.refusal(
                    "Apart from its records, a message may have %d bytes. Split it.".formatted(MAX_HEADER_BYTES));
        }
    }

    @Override
    public InputStream stream(Framed<H> message) {
        return new FramedStream(message);
    }

    @Override
    public Framed<H> parse(InputStream stream) {
        ByteBuf message = null;
        try {
            message = gather(stream);
            Framed<H> framed = split(message);
            message = null;
            return framed;
        } catch (IOException e) {
            throw Status.INVALID_ARGUMENT
                    .withDescription("The message is not valid protobuf: " + e.getMessage())
                    .withCause(e)
                    .asRuntimeException();
        } finally {
            if (message != null) {
                message.release();
            }
        }
    }

    private static ByteBuf gather(InputStream stream) throws IOException {
        if (!(stream instanceof KnownLength
                && stream instanceof HasByteBuffer pieces
                && pieces.byteBufferSupported())) {
            // The message is compressed, or is not in Netty's buffers. gRPC has bounded its size.
            byte[] bytes = stream.readAllBytes();
            return PooledByteBufAllocator.DEFAULT.directBuffer(bytes.length).writeBytes(bytes);
        }
        int size = stream.available();
        ByteBuf message = PooledByteBufAllocator.DEFAULT.directBuffer(size, size);
        while (message.isWritable()) {
            ByteBuffer piece = pieces.getByteBuffer();
            if (piece == null) {
                message.release();
                throw new IOException("it ends before its announced length");
            }
            int length = piece.remaining();
            message.writeBytes(piece);
            stream.skipNBytes(length);
        }
        return message;
    }

    /** Parses everything but the records, wherever the sender put them, and narrows {@code message} to them. */
    private Framed<H> split(ByteBuf message) throws IOException {
        int size = message.readableBytes();
        int fieldStart = size;
        int recordsStart = size;
        int recordsEnd = size;
        // Given a direct buffer, protobuf would copy all of it to the heap. A stream lets it skip the records.
        CodedInputStream fields =
                CodedInputStream.newInstance(new ByteBufInputStream(message.duplicate()), LOOK_AHEAD_BYTES);
        while (!fields.isAtEnd()) {
            int position = fields.getTotalBytesRead();
            int tag = fields.readTag();
            if (tag == RECORDS_TAG) {
                int length = fields.readRawVarint32();
                fieldStart = position;
                recordsStart = fields.getTotalBytesRead();
                fields.skipRawBytes(length);
                recordsEnd = recordsStart + length;
            } else if (!fields.skipField(tag)) {
                throw new IOException("it ends a group that it never began");
            }
        }
        checkHeaderSize(fieldStart + size - recordsEnd);
        byte[] header = new byte[fieldStart + size - recordsEnd];
        message.getBytes(0, header, 0, fieldStart).getBytes(recordsEnd, header, fieldStart, size - recordsEnd);
        return new Framed<>(parser.parseFrom(header), List.of(message.slice(recordsStart, recordsEnd - recordsStart)));
    }
}
