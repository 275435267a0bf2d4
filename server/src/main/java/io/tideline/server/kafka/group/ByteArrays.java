package io.tideline.server.kafka.group;

import java.nio.ByteBuffer;

/** Copies the coordinator's buffers, which several responses may share, into the arrays of Kafka's messages. */
final class ByteArrays {
    private ByteArrays() {}

    static byte[] of(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }
}
