package io.tideline.testkit.network;

import io.netty.buffer.ByteBuf;
import io.tideline.server.kafka.ProduceResponses;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;

/** The {@link AckDetector} for Kafka's protocol, which matches responses to Produce requests by correlation id. */
final class KafkaAckDetector implements AckDetector {
    private static final short PRODUCE = 0;
    /** The size, API key, version and correlation id. */
    private static final int REQUEST_HEADER_BYTES = 12;
    /** The size and correlation id. */
    private static final int RESPONSE_HEADER_BYTES = 8;
    /** A request with {@code acks=0} gets no response, so the oldest are forgotten. */
    private static final int MAX_UNANSWERED = 4_096;

    /** The version of each unanswered Produce request, by correlation id, oldest first. */
    private final Map<Integer, Short> unanswered = new LinkedHashMap<>();

    private final FrameScanner requests = new FrameScanner(0, REQUEST_HEADER_BYTES, new Requests());
    private final FrameScanner responses = new FrameScanner(0, RESPONSE_HEADER_BYTES, new Responses());
    private boolean acked;

    @Override
    public void onRequestBytes(ByteBuf bytes) {
        requests.scan(bytes);
    }

    @Override
    public boolean completesAck(ByteBuf bytes) {
        acked = false;
        responses.scan(bytes);
        return acked;
    }

    private final class Requests implements FrameScanner.Format {
        @Override
        public int bodyBytes(ByteBuffer header) {
            return header.getInt(0) + Integer.BYTES - REQUEST_HEADER_BYTES;
        }

        @Override
        public boolean wants(ByteBuffer header) {
            if (header.getShort(4) == PRODUCE) {
                unanswered.put(header.getInt(8), header.getShort(6));
            }
            if (unanswered.size() > MAX_UNANSWERED) {
                unanswered.remove(unanswered.keySet().iterator().next());
            }
            return false;
        }

        @Override
        public void onFrame(ByteBuffer frame) {}
    }

    private final class Responses implements FrameScanner.Format {
        @Override
        public int bodyBytes(ByteBuffer header) {
            return header.getInt(0) + Integer.BYTES - RESPONSE_HEADER_BYTES;
        }

        @Override
        public boolean wants(ByteBuffer header) {
            return unanswered.containsKey(header.getInt(4));
        }

        @Override
        public void onFrame(ByteBuffer frame) {
            Short version = unanswered.remove(frame.getInt(4));
            acked |= version != null && ProduceResponses.acknowledgesAnyWrite(frame.position(Integer.BYTES), version);
        }
    }
}
