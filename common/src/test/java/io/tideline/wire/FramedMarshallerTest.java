package io.tideline.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.sun.management.ThreadMXBean;
import io.grpc.CallOptions;
import io.grpc.Drainable;
import io.grpc.HasByteBuffer;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoopGroup;
import io.tideline.model.Address;
import io.tideline.v1.ProduceEntry;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.RecordsGrpc;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FramedMarshallerTest {
    private static final ProduceRequest HEADER = ProduceRequest.newBuilder()
            .setTimeoutMs(7)
            .addEntries(ProduceEntry.newBuilder().setTopic("orders"))
            .build();

    private final FramedMarshaller<ProduceRequest> marshaller = new FramedMarshaller<>(ProduceRequest.parser());

    private static ProduceRequest joined(Framed<ProduceRequest> message) {
        try {

            return message.header().toBuilder()
                    .setRecords(ByteString.copyFrom(ByteBufUtil.getBytes(message.payload())))
                    .build();
        } finally {
            message.release();
        }
    }

    private static ByteString randomBytes(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return ByteString.copyFrom(bytes);
    }

    @Test
    void writesWhatGeneratedCodeReadsAndLeavesTheBuffersAlone() throws IOException {
        ByteString large = randomBytes(100_000);
        ByteBuf heap = Unpooled.copiedBuffer("..heap", UTF_8).skipBytes(2);
        ByteBuf direct = Unpooled.directBuffer().writeBytes(large.toByteArray());
        var message = new Framed<>(HEADER, List.of(heap, Unpooled.EMPTY_BUFFER, direct));
        var expected = HEADER.toBuilder()
                .setRecords(ByteString.copyFromUtf8("heap").concat(large))
                .build();

        var drained = new ByteArrayOutputStream();
        InputStream stream = marshaller.stream(message);
        assertThat(stream.available()).isEqualTo(expected.getSerializedSize());
        ((Drainable) stream).drainTo(drained);

        assertThat(ProduceRequest.parseFrom(drained.toByteArray())).isEqualTo(expected);
        assertThat(ProduceRequest.parseFrom(marshaller.stream(message))).isEqualTo(expected);
        message.release();
    }

    @Test
    void findsTheRecordsWhereverTheSenderPutThem() {
        var records = ProduceRequest.newBuilder().setRecords(randomBytes(10)).build();
        ByteString recordsFirst = records.toByteString().concat(HEADER.toByteString());

        assertThat(joined(marshaller.parse(recordsFirst.newInput())))
                .isEqualTo(HEADER.toBuilder().mergeFrom(records).build());
        assertThat(joined(marshaller.parse(HEADER.toByteString().newInput()))).isEqualTo(HEADER);
    }

    @Test
    void theLastOfTwoRecordsFieldsWinsAsInProtobuf() {
        var first = HEADER.toBuilder().setRecords(randomBytes(10)).build();
        var second = ProduceRequest.newBuilder().setRecords(randomBytes(20)).build();
        ByteString both = first.toByteString().concat(second.toByteString());

        assertThat(joined(marshaller.parse(both.newInput())))
                .isEqualTo(first.toBuilder().mergeFrom(second).build());
    }

    @ParameterizedTest
    @ValueSource(strings = {"7a05aa", "7affffffff0f", "7a", "00", "0c", "0f", "1a02ff", "1a01ff"})
    void refusesAMalformedMessage(String hex) {
        assertThatThrownBy(() ->
                        marshaller.parse(new ByteArrayInputStream(HexFormat.of().parseHex(hex))))
                .extracting(error -> Status.fromThrowable(error).getCode())
                .isEqualTo(Status.Code.INVALID_ARGUMENT);
    }

    @Test
    void recordsInDirectBuffersNeverTouchTheHeap() {
        byte[] message =
                HEADER.toBuilder().setRecords(randomBytes(8 << 20)).build().toByteArray();
        ByteBuffer direct =
                ByteBuffer.allocateDirect(message.length).put(message).flip();
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        marshaller.parse(new Frames(direct.duplicate())).release();

        long before = threads.getCurrentThreadAllocatedBytes();
        marshaller.parse(new Frames(direct)).release();

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(1 << 20);
    }

    /** What gRPC's Netty transport gives a marshaller. */
    private static final class Frames extends ByteBufInputStream implements KnownLength, HasByteBuffer {
        private final ByteBuffer bytes;

        Frames(ByteBuffer bytes) {
            super(Unpooled.wrappedBuffer(bytes));
            this.bytes = bytes;
        }

        @Override
        public boolean byteBufferSupported() {
            return true;
        }

        @Override
        public ByteBuffer getByteBuffer() {
            return bytes.duplicate().position(readBytes());
        }
    }

    @ParameterizedTest
    @CsvSource({"identity,0", "identity,3000000", "gzip,0", "gzip,300000"})
    void readsWhatAGeneratedStubSendsOverASocket(String compression, int size) throws Exception {
        var received = new CompletableFuture<ProduceRequest>();
        var oneRequest = RecordsMethods.PRODUCE.toBuilder()
                .setType(MethodType.SERVER_STREAMING)
                .build();
        var service = ServerServiceDefinition.builder(RecordsGrpc.SERVICE_NAME)
                .addMethod(oneRequest, ServerCalls.asyncServerStreamingCall((request, caller) -> {
                    received.complete(joined(request));
                    caller.onNext(ProduceResponse.getDefaultInstance());
                    caller.onCompleted();
                }));
        EventLoopGroup loops = Transport.newLoops("wire-test", 1);
        InetAddress loopback = InetAddress.getLoopbackAddress();
        Server server = Transport.serverOn(new InetSocketAddress(loopback, 0), loops, accepted -> true)
                .addService(service.build())
                .build()
                .start();
        ManagedChannel channel = Dialer.PLAIN.dial(new Address(loopback.getHostAddress(), server.getPort()), loops);
        try {
            var request = HEADER.toBuilder().setRecords(randomBytes(size)).build();
            var call =
                    channel.newCall(RecordsGrpc.getProduceMethod(), CallOptions.DEFAULT.withCompression(compression));
            ClientCalls.futureUnaryCall(call, request).get(20, TimeUnit.SECONDS);

            assertThat(received).isCompletedWithValue(request);
        } finally {
            channel.shutdownNow().awaitTermination(10, TimeUnit.SECONDS);
            server.shutdownNow().awaitTermination(10, TimeUnit.SECONDS);
            loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
        }
    }
}
