package io.tideline.server.kafka;

import java.nio.ByteBuffer;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/** The reader of Kafka's Produce responses for code outside this package, which may not use Kafka's classes. */
public final class ProduceResponses {
    private static final int FIRST_FLEXIBLE_VERSION = 9;

    private ProduceResponses() {}

    /** @param response the header and the body, without the size before them */
    public static boolean acknowledgesAnyWrite(ByteBuffer response, short version) {
        var in = new ByteBufferAccessor(response);
        new ResponseHeaderData().read(in, (short) (version >= FIRST_FLEXIBLE_VERSION ? 1 : 0));
        return new ProduceResponseData(in, version)
                .responses().stream()
                        .flatMap(topic -> topic.partitionResponses().stream())
                        .anyMatch(partition -> partition.errorCode() == 0);
    }
}
