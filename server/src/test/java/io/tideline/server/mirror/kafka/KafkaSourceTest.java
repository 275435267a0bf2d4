package io.tideline.server.mirror.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.loop.Reply;
import io.tideline.model.Address;
import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.source.SourceMetadata;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Sources that misbehave as no broker does on demand. */
class KafkaSourceTest {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
        threads.shutdown();
    }

    @Test
    void brokerThatIsCutOffFromItsControllerIsNotBelievedForLong() throws IOException {
        ServerSocket current = listen();
        ServerSocket cutOff = listen();
        serve(current, metadataOf(1, current));
        serve(cutOff, metadataOf(2, current, cutOff));
        SourceCluster source = open(cutOff);

        List<Integer> leaders = Stream.generate(() -> metadata(source)
                        .join()
                        .partition(new PartitionName("orders", 0))
                        .orElseThrow()
                        .leader())
                .limit(6)
                .toList();

        assertThat(leaders).startsWith(2).endsWith(1, 1, 1, 1);
    }

    @Test
    void serverOfAnotherProtocolIsNamedBeforeItsLengthIsBelieved() throws IOException {
        ServerSocket web = listen();
        CompletableFuture<SourceMetadata> metadata = metadata(open(web));
        try (Socket socket = web.accept()) {
            socket.getOutputStream().write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(UTF_8));

            assertThatThrownBy(metadata::join).hasMessageContaining("does not speak Kafka's protocol");
        }
    }

    @Test
    void senselessPartitionNumberIsRefusedBeforeItFillsTheHeap() throws IOException {
        ServerSocket broker = listen();
        MetadataResponseData answer = metadataOf(1, broker);
        answer.topics().find("orders").partitions().get(0).setPartitionIndex(2_000_000_000);
        serve(broker, answer);

        assertThatThrownBy(metadata(open(broker))::join).hasMessageContaining("claims to have 2000000001 partitions");
    }

    private ServerSocket listen() throws IOException {
        var socket = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
        opened.push(socket);
        return socket;
    }

    private SourceCluster open(ServerSocket bootstrap) {
        var source = new KafkaSource(
                new SourceConfig(List.of(new Address("127.0.0.1", bootstrap.getLocalPort())), Map.of()));
        opened.push(source);
        return source;
    }

    /** Serves one connection, until it is closed. */
    private void serve(ServerSocket port, MetadataResponseData metadata) {
        var versions = new ApiVersionsResponseData();
        versions.apiKeys()
                .add(new ApiVersionsResponseData.ApiVersion()
                        .setApiKey(ApiKeys.METADATA.id)
                        .setMaxVersion((short) 12));
        threads.execute(() -> {
            try (Socket socket = port.accept()) {
                InputStream in = socket.getInputStream();
                for (byte[] length = in.readNBytes(4); length.length == 4; length = in.readNBytes(4)) {
                    RequestHeader request = RequestHeader.parse(ByteBuffer.wrap(
                            in.readNBytes(ByteBuffer.wrap(length).getInt())));
                    ResponseHeader header = request.toResponseHeader();
                    ByteBuffer response = RequestUtils.serialize(
                            header.data(),
                            header.headerVersion(),
                            request.apiKey() == ApiKeys.METADATA ? metadata : versions,
                            request.apiVersion());
                    socket.getOutputStream()
                            .write(ByteBuffer.allocate(4 + response.remaining())
                                    .putInt(response.remaining())
                                    .put(response)
                                    .array());
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static MetadataResponseData metadataOf(int leader, ServerSocket... brokers) {
        var metadata = new MetadataResponseData().setClusterId("source");
        for (ServerSocket broker : brokers) {
            metadata.brokers()
                    .add(new MetadataResponseData.MetadataResponseBroker()
                            .setNodeId(metadata.brokers().size() + 1)
                            .setHost("127.0.0.1")
                            .setPort(broker.getLocalPort()));
        }
        metadata.topics()
                .add(new MetadataResponseData.MetadataResponseTopic()
                        .setName("orders")
                        .setPartitions(
                                List.of(new MetadataResponseData.MetadataResponsePartition().setLeaderId(leader))));
        return metadata;
    }

    private static CompletableFuture<SourceMetadata> metadata(SourceCluster source) {
        var result = new CompletableFuture<SourceMetadata>();
        source.metadata(Reply.of(result::complete, result::completeExceptionally));
        return result.orTimeout(60, TimeUnit.SECONDS);
    }
}
