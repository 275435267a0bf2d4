package io.tideline.server.kafka;

import io.tideline.server.kafka.admin.MetadataHandler;
import io.tideline.server.kafka.records.FetchHandler;
import io.tideline.server.kafka.records.ProduceHandler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Call;
import io.tideline.server.kafka.wire.Connection;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Loads the classes that a producer's or consumer's first request needs. Left to that request, they hold up its loop for
 * a tenth of a second, which after a restart is just when the broker takes its partitions back.
 */
public final class Preload {
    private Preload() {}

    public static void run() {
        Stream.of(
                        Errors.class,
                        Apis.class,
                        Connection.class,
                        Call.class,
                        Refusal.class,
                        ApiVersionsHandler.class,
                        ApiVersionsRequestData.class,
                        ApiVersionsResponseData.class,
                        MetadataHandler.class,
                        MetadataRequestData.class,
                        MetadataResponseData.class,
                        ProduceHandler.class,
                        ProduceRequestData.class,
                        ProduceResponseData.class,
                        MemoryRecords.class,
                        FetchHandler.class,
                        FetchRequestData.class,
                        FetchResponseData.class)
                .flatMap(host -> Stream.of(host.getNestMembers()))
                .forEach(Preload::initialize);
    }

    private static void initialize(Class<?> type) {
        try {
            Class.forName(type.getName(), true, type.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(type + " is loaded, yet cannot be found", e);
        }
    }
}
