package io.tideline.testkit.network;

import io.netty.buffer.ByteBuf;

/**
 * The reader of one client connection, which finds the acks of stored writes among its responses. It sees every byte
 * from the first, and consumes none. It finds nothing in a connection that is encrypted.
 */
public interface AckDetector {
    AckDetector NONE = new AckDetector() {
        @Override
        public void onRequestBytes(ByteBuf bytes) {}

        @Override
        public boolean completesAck(ByteBuf bytes) {
            return false;
        }
    };

    void onRequestBytes(ByteBuf bytes);

    /** Takes the next bytes of the responses, and returns whether the last byte of an ack is among them. */
    boolean completesAck(ByteBuf bytes);

    static AckDetector forKafka() {
        return new KafkaAckDetector();
    }

    static AckDetector forGrpc() {
        return new GrpcAckDetector();
    }
}
