package io.tideline.server.kafka;

import io.tideline.model.Address;
import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import io.tideline.server.kafka.admin.MetadataHandler;
import io.tideline.server.kafka.records.FetchHandler;
import io.tideline.server.kafka.records.ProduceHandler;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.wire.KafkaConnection;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** The part of the warm-up that needs Kafka's classes, which only this package may use. It affects only speed. */
public final class KafkaWarmUp {
    private static final int TIMEOUT_MS = 10_000;
    private static final int FETCH_BYTES = 1 << 10;
    private static final short FLEXIBLE_HEADER = 2;

    /** The last version of Produce and of Fetch that names a topic, where later ones need its id. */
    private static final int BY_NAME = 12;

    private KafkaWarmUp() {}

    /** Loads the classes that a first produce or fetch needs, which would otherwise hold up its event loop. Blocks. */
    public static void loadClasses() {
        Stream.of(
                        Errors.class,
                        KafkaApis.class,
                        KafkaConnection.class,
                        KafkaRequest.class,
                        ApiError.class,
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
                .forEach(KafkaWarmUp::initialize);
    }

    /** Writes a record to each partition that the broker leads, and is redirected for the others. Blocks. */
    public static void sendSampleRequests(Address broker, String topic, int partitions) throws IOException {
        try (var socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(broker.host(), broker.port()), TIMEOUT_MS);
            socket.setSoTimeout(TIMEOUT_MS);
            call(socket, apiVersions(), 3);
            call(socket, metadata(topic), 12);
            call(socket, new InitProducerIdRequestData().setTransactionalId(null), 5);
            call(socket, produce(topic, partitions), BY_NAME);
            call(socket, fetch(topic, partitions), BY_NAME);
        }
    }

    private static ApiMessage apiVersions() {
        return new ApiVersionsRequestData().setClientSoftwareName("tideline").setClientSoftwareVersion("0");
    }

    private static ApiMessage metadata(String topic) {
        return new MetadataRequestData()
                .setTopics(List.of(new MetadataRequestData.MetadataRequestTopic().setName(topic)));
    }

    private static ApiMessage produce(String topic, int partitions) {
        ByteBuffer batch = new BatchBuilder(FETCH_BYTES)
                .append(System.currentTimeMillis(), null, new byte[1], List.of())
                .build(Compression.NONE);
        var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(TIMEOUT_MS);
        request.topicData()
                .add(new ProduceRequestData.TopicProduceData()
                        .setName(topic)
                        .setPartitionData(IntStream.range(0, partitions)
                                .mapToObj(partition -> new ProduceRequestData.PartitionProduceData()
                                        .setIndex(partition)
                                        .setRecords(MemoryRecords.readableRecords(batch.duplicate())))
                                .toList()));
        return request;
    }

    private static ApiMessage fetch(String topic, int partitions) {
        return new FetchRequestData()
                .setSessionEpoch(0)
                .setTopics(List.of(new FetchRequestData.FetchTopic()
                        .setTopic(topic)
                        .setPartitions(IntStream.range(0, partitions)
                                .mapToObj(partition -> new FetchRequestData.FetchPartition()
                                        .setPartition(partition)
                                        .setPartitionMaxBytes(FETCH_BYTES))
                                .toList())));
    }

    /** Sends a request, and reads and discards its response. */
    private static void call(Socket socket, ApiMessage request, int apiVersion) throws IOException {
        short version = (short) apiVersion;
        var header = new RequestHeaderData().setRequestApiKey(request.apiKey()).setRequestApiVersion(version);
        var cache = new ObjectSerializationCache();
        int size = header.size(cache, FLEXIBLE_HEADER) + request.size(cache, version);
        ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + size).putInt(size);
        header.write(new ByteBufferAccessor(frame), cache, FLEXIBLE_HEADER);
        request.write(new ByteBufferAccessor(frame), cache, version);
        socket.getOutputStream().write(frame.array());
        var answer = new DataInputStream(socket.getInputStream());
        answer.skipNBytes(answer.readInt());
    }

    private static void initialize(Class<?> type) {
        try {
            Class.forName(type.getName(), true, type.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(type + " is loaded, yet cannot be found", e);
        }
    }
}
