package io.tideline.wire;

import com.google.protobuf.MessageLite;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * A message whose {@code records} field is kept outside it, as buffers. On the wire it is the ordinary protobuf
 * message, so the other end may use generated stubs.
 *
 * <p>A sender keeps ownership: gRPC has copied the buffers when {@code sendMessage} returns. That holds only while the
 * call {@code isReady}; a client call that is still connecting puts the copy off. A receiver gets exactly one
 * pooled direct buffer, {@link #payload}, and must release it.
 *
 * @param header the message, with its {@code records} field left empty
 * @param records the pieces of that field, in order
 */
public record Framed<H extends MessageLite>(H header, List<ByteBuf> records) {
    /** The field number of {@code records} in every message that has one. */
    static final int RECORDS_FIELD = 15;

    /** The records of a message that was received. */
    public ByteBuf payload() {
        if (records.size() != 1) {
            throw new IllegalStateException("a received message has one buffer, but this has " + records.size());
        }
        return records.get(0);
    }

    public int recordBytes() {
        int bytes = 0;
        for (ByteBuf piece : records) {
            bytes += piece.readableBytes();
        }
        return bytes;
    }

    public void release() {
        records.forEach(ByteBuf::release);
    }
}
