package io.tideline.server.kafka.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.coordinator.access.Mechanism;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Reply;
import io.tideline.security.Login;
import io.tideline.server.access.Identity;
import io.tideline.server.access.ScramExchange;
import io.tideline.server.door.Visitor;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Api;
import io.tideline.server.kafka.wire.Call;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles SaslHandshake and SaslAuthenticate for one connection, which gets one attempt and no re-authentication. */
public final class Sasl implements Handler {
    private static final Api HANDSHAKE = new Api(17, "SaslHandshake", 0, 1, Short.MAX_VALUE, Api.Kind.PLAIN);
    private static final Api AUTHENTICATE = new Api(36, "SaslAuthenticate", 0, 2, 2, Api.Kind.PLAIN);
    public static final List<Api> APIS = List.of(HANDSHAKE, AUTHENTICATE);

    private static final String PLAIN = "PLAIN";

    private enum Stage {
        NEW,
        AWAITING_TOKEN,
        AWAITING_BARE_TOKEN,
        OVER
    }

    private final Visitor visitor;
    private Stage stage;

    /** The SCRAM exchange in progress. Null for PLAIN. */
    private @Nullable ScramExchange scram;

    public Sasl(Visitor visitor) {
        this.visitor = visitor;
        this.stage = visitor.door().protocol().usesPasswords() ? Stage.NEW : Stage.OVER;
    }

    public static boolean serves(Api api) {
        return APIS.contains(api) || api.equals(Api.BARE_TOKEN);
    }

    public boolean awaitsBareToken() {
        return stage == Stage.AWAITING_BARE_TOKEN;
    }

    @Override
    public void handle(Call call) {
        if (call.api().equals(HANDSHAKE)) {
            call.answer(handshake(call.read(SaslHandshakeRequestData::new).mechanism(), call.version()));
        } else if (call.api().equals(Api.BARE_TOKEN)) {
            step(call, call.readBareToken());
        } else {
            authenticate(call, call.read(SaslAuthenticateRequestData::new).authBytes());
        }
    }

    private void authenticate(Call call, byte[] token) {
        if (stage == Stage.AWAITING_TOKEN) {
            step(call, token);
        } else {
            call.answer(new SaslAuthenticateResponseData()
                    .setErrorCode(Errors.ILLEGAL_SASL_STATE.code())
                    .setErrorMessage("No login is under way on this connection."));
        }
    }

    private SaslHandshakeResponseData handshake(String wanted, int version) {
        var response = new SaslHandshakeResponseData();
        if (stage != Stage.NEW) {
            return response.setErrorCode(Errors.ILLEGAL_SASL_STATE.code());
        }
        Stream.of(Mechanism.values()).forEach(mechanism -> response.mechanisms().add(mechanism.saslName()));
        if (visitor.door().protocol().usesTls()) {
            response.mechanisms().add(PLAIN);
        }
        if (!response.mechanisms().contains(wanted)) {
            visitor.door()
                    .log()
                    .refused(visitor.host(), "it wants a SASL mechanism other than " + response.mechanisms());
            giveUp();
            return response.setErrorCode(Errors.UNSUPPORTED_SASL_MECHANISM.code());
        }
        scram = Stream.of(Mechanism.values())
                .filter(mechanism -> mechanism.saslName().equals(wanted))
                .findFirst()
                .map(mechanism -> visitor.door().authenticator().beginScram(mechanism, visitor.host()))
                .orElse(null);
        stage = version == 0 ? Stage.AWAITING_BARE_TOKEN : Stage.AWAITING_TOKEN;
        return response;
    }

    private void step(Call call, byte[] token) {
        String message = new String(token, UTF_8);
        try {
            if (scram == null) {
                checkPlain(call, message);
            } else if (!scram.hasChallenged()) {
                answer(call, scram.challenge(message));
            } else {
                ScramExchange.Success success = scram.conclude(message);
                succeed(call, success.identity(), success.lastMessage());
            }
        } catch (Failure refused) {
            fail(call, refused);
        }
    }

    private void checkPlain(Call call, String message) {
        String[] parts = message.split("\0", -1);
        if (parts.length != 3 || !(parts[0].isEmpty() || parts[0].equals(parts[1]))) {
            throw new Failure(
                    ErrorCode.AUTHENTICATION_FAILED, "The PLAIN message is malformed, or acts for another user.");
        }
        visitor.door()
                .authenticator()
                .check(
                        new Login(parts[1], parts[2]),
                        visitor.host(),
                        Reply.of(
                                identity -> call.resume(() -> succeed(call, identity, "")),
                                refused -> call.resume(() -> fail(call, refused))));
    }

    private void succeed(Call call, Identity identity, String lastMessage) {
        stage = Stage.OVER;
        visitor.admit(identity);
        answer(call, lastMessage);
    }

    /**
     * A temporary failure closes the connection: a client retries that, but treats an authentication error as fatal.
     */
    private void fail(Call call, Failure refused) {
        giveUp();
        if (refused.code() == ErrorCode.UNAVAILABLE || call.api().equals(Api.BARE_TOKEN)) {
            call.disconnect("it could not log in. " + refused.getMessage());
        } else {
            call.answer(new SaslAuthenticateResponseData()
                    .setErrorCode(Refusal.of(refused).code())
                    .setErrorMessage(refused.getMessage()));
        }
    }

    private void giveUp() {
        stage = Stage.OVER;
        visitor.turnAway();
    }

    private static void answer(Call call, String message) {
        if (call.api().equals(Api.BARE_TOKEN)) {
            call.answerBare(message.getBytes(UTF_8));
        } else {
            call.answer(new SaslAuthenticateResponseData()
                    .setAuthBytes(message.getBytes(UTF_8))
                    .setErrorMessage(null));
        }
    }
}
