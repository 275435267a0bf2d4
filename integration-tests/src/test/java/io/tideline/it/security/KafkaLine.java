package io.tideline.it.security;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.gson.JsonParser;
import io.tideline.it.kafka.differential.Requests;
import io.tideline.security.Credentials;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.security.sasl.SaslClient;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.ResponseHeader;

/** A bare socket. A method is the name of an API, and a request is JSON with the fields of Kafka's class for it. */
final class KafkaLine implements Line {
    private static final Pattern ERROR_CODE = Pattern.compile("(?:\\berror|partitionError)Code=(-?[1-9]\\d*)");
    private static final Requests REQUESTS = new Requests(Uuid::fromString);

    private record Sent(ApiKeys api, short version) {}

    private final Socket socket;
    private final Queue<Sent> unanswered = new ArrayDeque<>();

    KafkaLine(Socket socket) {
        this.socket = socket;
    }

    @Override
    public Answer send(String method, int version, String request) {
        post(method, version, request);
        return next();
    }

    /** Sends, and leaves the answer to {@link #next}. */
    void post(String method, int version, String request) {
        ApiKeys api = Stream.of(ApiKeys.values())
                .filter(key -> key.name.equals(method))
                .findFirst()
                .orElseThrow();
        post(REQUESTS.build(api, JsonParser.parseString("{" + request + "}").getAsJsonObject()), version);
    }

    Answer next() {
        Sent sent = unanswered.remove();
        return receiveFrame()
                .map(frame -> {
                    ApiMessage response = decode(sent, frame);
                    Answer answer = answerOf(response);
                    // Records do not print themselves.
                    return response instanceof FetchResponseData
                            ? new Answer(answer.errors(), answer.text() + new String(frame, ISO_8859_1))
                            : answer;
                })
                .orElse(Answer.failed(Answer.DISCONNECTED, ""));
    }

    /** The broker's last word in the exchange. */
    Answer logIn(String mechanism, Credentials login) {
        Answer handshake = send("SaslHandshake", 1, "mechanism: '" + mechanism + "'");
        if (!handshake.errors().isEmpty()) {
            return handshake;
        }
        SaslClient client = SaslClients.of(mechanism, login);
        var response = new SaslAuthenticateResponseData();
        for (byte[] token = SaslClients.reply(client, new byte[0]); token.length > 0; ) {
            response = authenticate(token);
            token = response.errorCode() == 0 ? SaslClients.reply(client, response.authBytes()) : new byte[0];
        }
        return answerOf(response);
    }

    SaslAuthenticateResponseData authenticate(byte[] token) {
        post(new SaslAuthenticateRequestData().setAuthBytes(token), 2);
        return (SaslAuthenticateResponseData)
                decode(unanswered.remove(), receiveFrame().orElseThrow());
    }

    /** Empty if the broker hangs up instead. */
    Optional<byte[]> exchangeBareToken(byte[] token) {
        sendFrame(ByteBuffer.wrap(token));
        return receiveFrame();
    }

    /** Waits for the broker's next move, and tells whether that was to hang up. */
    boolean isClosedByBroker() {
        return receiveFrame().isEmpty();
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void post(ApiMessage request, int version) {
        var sent = new Sent(ApiKeys.forId(request.apiKey()), (short) version);
        var header = new RequestHeader(sent.api(), sent.version(), "test", 0);
        unanswered.add(sent);
        sendFrame(
                MessageUtil.toByteBufferAccessor(header.data(), header.headerVersion())
                        .buffer(),
                MessageUtil.toByteBufferAccessor(request, sent.version()).buffer());
    }

    private void sendFrame(ByteBuffer... parts) {
        int size = Stream.of(parts).mapToInt(ByteBuffer::remaining).sum();
        ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + size).putInt(size);
        Stream.of(parts).forEach(frame::put);
        try {
            socket.getOutputStream().write(frame.array());
        } catch (IOException hungUp) {
            // The read that follows reports it.
            close();
        }
    }

    private Optional<byte[]> receiveFrame() {
        try {
            var in = new DataInputStream(socket.getInputStream());
            byte[] frame = new byte[in.readInt()];
            in.readFully(frame);
            return Optional.of(frame);
        } catch (SocketTimeoutException silence) {
            throw new UncheckedIOException(silence);
        } catch (IOException hungUp) {
            return Optional.empty();
        }
    }

    private static ApiMessage decode(Sent sent, byte[] frame) {
        ByteBuffer bytes = ByteBuffer.wrap(frame);
        ResponseHeader.parse(bytes, sent.api().responseHeaderVersion(sent.version()));
        ApiMessage response = sent.api().messageType.newResponse();
        response.read(new ByteBufferAccessor(bytes), sent.version());
        return response;
    }

    private static Answer answerOf(ApiMessage response) {
        String text = response.toString();
        return new Answer(
                ERROR_CODE
                        .matcher(text)
                        .results()
                        .map(code ->
                                Errors.forCode(Short.parseShort(code.group(1))).name())
                        .collect(Collectors.toSet()),
                text);
    }
}
