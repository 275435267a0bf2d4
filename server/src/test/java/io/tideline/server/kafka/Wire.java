package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.ResponseHeader;

/** A bare socket that speaks through Kafka's own codec. */
final class Wire implements AutoCloseable {
    private record Sent(ApiKeys api, short version, int correlationId, String clientId) {}

    private final Socket socket = new Socket();
    private final Queue<Sent> unanswered = new ArrayDeque<>();
    private int correlationId;
    private String clientId = "test";

    Wire(int port) {
        try {
            socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            socket.setSoTimeout(60_000);
            socket.setTcpNoDelay(true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static byte[] frame(ApiMessage request, int version, int correlationId) {
        return frame(
                new Sent(ApiKeys.forId(request.apiKey()), (short) version, correlationId, "test"),
                encode(request, version));
    }

    static ByteBuffer encode(ApiMessage message, int version) {
        return MessageUtil.toByteBufferAccessor(message, (short) version).buffer();
    }

    private static byte[] frame(Sent sent, ByteBuffer body) {
        var header = new RequestHeader(sent.api(), sent.version(), sent.clientId(), sent.correlationId());
        ByteBuffer head = encode(header.data(), header.headerVersion());
        int size = head.remaining() + body.remaining();
        return ByteBuffer.allocate(Integer.BYTES + size)
                .putInt(size)
                .put(head)
                .put(body)
                .array();
    }

    @SuppressWarnings("TypeParameterUnusedInFormals")
    <R extends ApiMessage> R call(ApiMessage request, int version) {
        send(request, version);
        return receive();
    }

    /** The result for the request's one partition. */
    PartitionProduceResponse produce(ProduceRequestData request, int version) {
        return Requests.only(call(request, version));
    }

    Errors errorOf(ProduceRequestData request, int version) {
        return Errors.forCode(produce(request, version).errorCode());
    }

    List<PartitionData> fetch(FetchRequestData request, int version) {
        return Requests.partitions(call(request, version));
    }

    List<String> values(FetchRequestData request, int version) {
        return Requests.values(this.<FetchResponseData>call(request, version));
    }

    void useClientId(String id) {
        clientId = id;
    }

    void send(ApiMessage request, int version) {
        write(expect(request, version));
    }

    /** The bytes of a request whose reply will be read in its turn, once the caller has written them. */
    byte[] expect(ApiMessage request, int version) {
        return expect(ApiKeys.forId(request.apiKey()), (short) version, encode(request, version));
    }

    byte[] expect(ApiKeys api, short version, ByteBuffer body) {
        Sent sent = new Sent(api, version, ++correlationId, clientId);
        unanswered.add(sent);
        return frame(sent, body);
    }

    void write(byte[] bytes) {
        try {
            socket.getOutputStream().write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    <R extends ApiMessage> R receive() {
        Sent sent = unanswered.remove();
        ByteBuffer bytes = receiveFrame();
        assertThat(ResponseHeader.parse(bytes, sent.api().responseHeaderVersion(sent.version()))
                        .correlationId())
                .isEqualTo(sent.correlationId());
        ApiMessage response = ApiMessageType.fromApiKey(sent.api().id).newResponse();
        response.read(new ByteBufferAccessor(bytes), sent.version());
        assertThat(bytes.remaining()).isZero();
        return (R) response;
    }

    ByteBuffer receiveFrame() {
        try {
            var in = new DataInputStream(socket.getInputStream());
            byte[] bytes = new byte[in.readInt()];
            in.readFully(bytes);
            return ByteBuffer.wrap(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for the broker's next move, and tells whether that was to hang up. */
    boolean isClosedByBroker() {
        try {
            return socket.getInputStream().read() < 0;
        } catch (SocketException reset) {
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean hasBytesWaiting() throws IOException {
        return socket.getInputStream().available() > 0;
    }

    /** How the broker's log names this connection. */
    String name() {
        return "127.0.0.1:" + socket.getLocalPort();
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
