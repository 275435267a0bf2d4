package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersEncoder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.it.fixture.SteadyWriter;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestJava;
import io.tideline.it.fixture.TestTopic;
import io.tideline.model.Address;
import io.tideline.testing.Eventually;
import io.tideline.v1.FetchEntry;
import io.tideline.v1.FetchRequest;
import io.tideline.v1.FetchResponse;
import io.tideline.v1.RecordsGrpc;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** gRPC clients stall while they hold several times a broker's direct memory, and everyone else carries on. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StalledClientsTest {
    private static final int BROKERS = 3;
    private static final int RECORDS = 8;
    private static final int RECORD_BYTES = 900_000;
    private static final int FRAME_BYTES = 16 << 10;
    private static final Duration LONGEST_GAP = Duration.ofSeconds(2);

    private final List<AutoCloseable> stalled = new ArrayList<>();

    @AutoClose
    private TestCluster cluster;

    private TestTopic large;
    private Address target;
    private TestTopic quiet;
    private Producer neighbour;
    private SteadyWriter writer;

    @BeforeAll
    void start(@TempDir Path directory) throws Exception {
        cluster = TestCluster.startOn(
                TestJava.with("-XX:TieredStopAtLevel=1", "-Xmx128m", "-XX:MaxDirectMemorySize=192m"),
                directory,
                BROKERS,
                Map.of());
        large = cluster.createTopic(1);
        writeLargeRecords(large);
        target = cluster.ports().grpc(large.leaderOf(0));
        quiet = cluster.createTopic(BROKERS);
    }

    @BeforeEach
    void startNeighbours() {
        writer = SteadyWriter.start(cluster.createTopic(BROKERS));
        writer.easeOff();
        neighbour = cluster.producer(Map.of());
        assertNeighbourIsPrompt();
    }

    @AfterEach
    void nobodyElseWasHurtAndAllMemoryReturns() throws Exception {
        for (AutoCloseable client : stalled) {
            client.close();
        }
        stalled.clear();
        neighbour.close();
        writer.finishAndVerify();
        writer.close();
        Eventually.check(() -> assertThat(meter("tideline_memory_used_bytes{budget=\"client_buffers\"}"))
                .isZero());
        assertThat(meter("tideline_isr_shrinks_total")).isZero();
        for (int broker = 1; broker <= BROKERS; broker++) {
            assertThat(cluster.logOf(broker)).doesNotContain("OutOfMemory", "OutOfDirectMemory", "fenced");
        }
    }

    @Test
    void consumersThatStopReadingAreClosedAndToldWhy() throws Exception {
        Queue<Status> endings = new ConcurrentLinkedQueue<>();
        List<ClientCall<?, ?>> calls = new ArrayList<>();
        for (int i = 1; i <= 400; i++) {
            calls.add(stallConsumer(endings));
            if (i % 20 == 0) {
                assertNeighbourIsPrompt();
            }
        }

        assertOthersMoveLargeRecords();
        Eventually.check(() -> assertThat(cluster.logOf(large.leaderOf(0))).contains("has stopped reading"));

        for (ClientCall<?, ?> call : calls) {
            call.request(1);
            call.halfClose();
        }
        Eventually.check(() -> assertThat(endings).hasSameSizeAs(calls));
        assertThat(endings).anySatisfy(status -> {
            assertThat(status.getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
            assertThat(status.getDescription()).contains("unsent responses (client_buffers)", "24 MiB");
        });
    }

    @Test
    void producersThatStopInTheMiddleOfARequestAreClosed() throws Exception {
        for (int i = 0; i < 100; i++) {
            stallUpload(4 << 20);
            assertNeighbourIsPrompt();
        }

        assertOthersMoveLargeRecords();
        assertThat(cluster.logOf(large.leaderOf(0))).contains("queued.max.request.bytes");
    }

    private void assertOthersMoveLargeRecords() throws IOException {
        assertThat(large.read(0)).hasSize(RECORDS);
        writeLargeRecords(cluster.createTopic(BROKERS));
        assertNeighbourIsPrompt();
        assertThat(meter("tideline_memory_used_bytes{budget=\"client_buffers\"}"))
                .isPositive()
                .isLessThan(meter("tideline_memory_budget_bytes{budget=\"client_buffers\"}"));
    }

    private void assertNeighbourIsPrompt() {
        assertThat(CompletableFuture.allOf(IntStream.range(0, BROKERS)
                        .mapToObj(partition -> neighbour.send(quiet.record(partition, "beside")))
                        .toArray(CompletableFuture[]::new)))
                .succeedsWithin(LONGEST_GAP);
    }

    private void writeLargeRecords(TestTopic topic) {
        int partitions = topic.describe().size();
        try (Producer producer = cluster.producer(Map.of())) {
            for (int i = 0; i < RECORDS; i++) {
                producer.send(ProducerRecord.of(topic.name(), new byte[RECORD_BYTES])
                                .withPartition(i % partitions))
                        .join();
            }
        }
    }

    /** It asks gRPC for no message, so its small flow-control window stays shut. */
    private ClientCall<?, ?> stallConsumer(Queue<Status> endings) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(new InetSocketAddress(target.host(), target.port()))
                .usePlaintext()
                .flowControlWindow(64 << 10)
                .build();
        stalled.add(channel::shutdownNow);
        ClientCall<FetchRequest, FetchResponse> call =
                channel.newCall(RecordsGrpc.getFetchMethod(), CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        endings.add(status);
                    }
                },
                new Metadata());
        call.sendMessage(FetchRequest.newBuilder()
                .addEntries(FetchEntry.newBuilder().setTopic(large.name()))
                .build());
        return call;
    }

    /** Sends the start of a 60 MB request. No gRPC client can be made to stop there, so this one writes its own frames. */
    private void stallUpload(int bytes) throws IOException, Http2Exception {
        var socket = new Socket(target.host(), target.port());
        stalled.add(socket);
        var out = new DataOutputStream(socket.getOutputStream());
        ByteBuf headers = Unpooled.buffer();
        new DefaultHttp2HeadersEncoder()
                .encodeHeaders(
                        1,
                        new DefaultHttp2Headers()
                                .method("POST")
                                .scheme("http")
                                .authority(target.toString())
                                .path("/" + RecordsGrpc.getProduceMethod().getFullMethodName())
                                .add("content-type", "application/grpc")
                                .add("te", "trailers"),
                        headers);
        try {
            out.write(ByteBufUtil.getBytes(Http2CodecUtil.connectionPrefaceBuf()));
            out.write(frame(Http2FrameTypes.SETTINGS, 0, Unpooled.EMPTY_BUFFER));
            out.write(frame(Http2FrameTypes.HEADERS, 1, headers));
            out.write(frame(
                    Http2FrameTypes.DATA, 1, Unpooled.buffer().writeByte(0).writeInt(60_000_000)));
            byte[] piece = frame(Http2FrameTypes.DATA, 1, Unpooled.buffer().writeZero(FRAME_BYTES));
            for (int sent = 0; sent < bytes; sent += FRAME_BYTES) {
                out.write(piece);
            }
        } catch (SocketException closed) {
            assertThat(cluster.logOf(large.leaderOf(0))).as("%s", closed).contains("queued.max.request.bytes");
        }
    }

    private static byte[] frame(byte type, int stream, ByteBuf payload) {
        ByteBuf frame = Unpooled.buffer();
        var flags = new Http2Flags().endOfHeaders(type == Http2FrameTypes.HEADERS);
        Http2CodecUtil.writeFrameHeader(frame, payload.readableBytes(), type, flags, stream);
        return ByteBufUtil.getBytes(frame.writeBytes(payload));
    }

    /** From the broker that the stalled clients use. */
    private double meter(String series) throws IOException {
        return cluster.meterOf(large.leaderOf(0), series);
    }
}
