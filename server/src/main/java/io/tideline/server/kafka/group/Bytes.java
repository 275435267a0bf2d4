package io.tideline.server.kafka.group;

import java.nio.ByteBuffer;

/** Between the coordinator's buffers, which several answers may share, and the arrays of Kafka's messages. */
final class Bytes {
    private Bytes() {}

    static byte[] of(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }
}
