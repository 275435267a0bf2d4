package io.tideline.testkit.network;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersEncoder;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.tideline.v1.Error;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.ProduceResult;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.RequestUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Feeds each stream one byte at a time, since TCP may cut it anywhere. */
class AckDetectorTest {
    private static final short NOT_LEADER = 6;

    @ParameterizedTest
    @ValueSource(shorts = {3, 8, 9, 13})
    void aKafkaAckIsAProduceResponseWithAnySuccess(short version) {
        AckDetector acks = AckDetector.forKafka();
        request(acks, kafkaRequest(ApiKeys.FETCH, version, 1));
        for (int id = 2; id <= 4; id++) {
            request(acks, kafkaRequest(ApiKeys.PRODUCE, version, id));
        }

        assertNoAck(acks, kafkaResponse(version, 1, (short) 0));
        // The request with id 2 had acks=0, and gets no response.
        assertNoAck(acks, kafkaResponse(version, 3, NOT_LEADER));
        assertEndsWithAck(acks, kafkaResponse(version, 4, NOT_LEADER, (short) 0));
    }

    @Test
    void aGrpcAckIsASuccessOnAProduceStream() throws Http2Exception {
        AckDetector acks = AckDetector.forGrpc();
        request(acks, Unpooled.copiedBuffer("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", US_ASCII));
        var encoder = new DefaultHttp2HeadersEncoder();
        int stream = 1;
        // The second Produce stream's path is only a reference to the first's.
        for (String method : List.of("Fetch", "Produce", "Produce")) {
            ByteBuf block = Unpooled.buffer();
            encoder.encodeHeaders(stream, new DefaultHttp2Headers().path("/tideline.v1.Records/" + method), block);
            request(acks, frame(Http2FrameTypes.HEADERS, 0, stream, block.readSlice(1)));
            request(acks, frame(Http2FrameTypes.CONTINUATION, Http2Flags.END_HEADERS, stream, block));
            stream += 2;
        }
        ProduceResult stored = ProduceResult.newBuilder().setBaseOffset(7).build();
        ProduceResult refused = ProduceResult.newBuilder()
                .setError(Error.newBuilder().setMessage("no"))
                .build();

        assertNoAck(acks, frame(Http2FrameTypes.DATA, 0, 1, message(stored)));
        assertNoAck(acks, frame(Http2FrameTypes.DATA, 0, 3, message(refused)));
        ByteBuf split = message(stored);
        assertNoAck(acks, frame(Http2FrameTypes.DATA, 0, 5, split.readSlice(6)));
        assertEndsWithAck(acks, frame(Http2FrameTypes.DATA, 0, 5, split));
    }

    @Test
    void encryptedBytesHoldNoAck() {
        var random = new Random(1);
        for (int connection = 0; connection < 200; connection++) {
            for (AckDetector acks : List.of(AckDetector.forKafka(), AckDetector.forGrpc())) {
                byte[] noise = new byte[256];
                random.nextBytes(noise);
                acks.onRequestBytes(Unpooled.wrappedBuffer(noise));
                random.nextBytes(noise);
                assertThat(acks.completesAck(Unpooled.wrappedBuffer(noise))).isFalse();
            }
        }
    }

    private static void request(AckDetector acks, ByteBuf bytes) {
        while (bytes.isReadable()) {
            acks.onRequestBytes(bytes.readSlice(1));
        }
    }

    private static void assertNoAck(AckDetector acks, ByteBuf bytes) {
        while (bytes.isReadable()) {
            assertThat(acks.completesAck(bytes.readSlice(1))).isFalse();
        }
    }

    private static void assertEndsWithAck(AckDetector acks, ByteBuf bytes) {
        assertNoAck(acks, bytes.readSlice(bytes.readableBytes() - 1));
        assertThat(acks.completesAck(bytes)).isTrue();
        assertThat(bytes.readableBytes()).isOne();
    }

    private static ByteBuf kafkaRequest(ApiKeys api, short version, int id) {
        return Unpooled.buffer()
                .writeInt(28)
                .writeShort(api.id)
                .writeShort(version)
                .writeInt(id)
                .writeZero(20);
    }

    private static ByteBuf kafkaResponse(short version, int id, short... errors) {
        List<ProduceResponseData.PartitionProduceResponse> partitions = new ArrayList<>();
        for (short error : errors) {
            partitions.add(new ProduceResponseData.PartitionProduceResponse().setErrorCode(error));
        }
        var response = new ProduceResponseData();
        response.responses().add(new ProduceResponseData.TopicProduceResponse().setPartitionResponses(partitions));
        ByteBuffer bytes = RequestUtils.serialize(
                new ResponseHeaderData().setCorrelationId(id),
                ApiKeys.PRODUCE.responseHeaderVersion(version),
                response,
                version);
        return Unpooled.buffer().writeInt(bytes.remaining()).writeBytes(bytes);
    }

    private static ByteBuf frame(byte type, int flags, int stream, ByteBuf body) {
        return Unpooled.buffer()
                .writeMedium(body.readableBytes())
                .writeByte(type)
                .writeByte(flags)
                .writeInt(stream)
                .writeBytes(body);
    }

    private static ByteBuf message(ProduceResult result) {
        byte[] bytes = ProduceResponse.newBuilder().addResults(result).build().toByteArray();
        return Unpooled.buffer().writeByte(0).writeInt(bytes.length).writeBytes(bytes);
    }
}
