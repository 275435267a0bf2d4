package io.tideline.server.kafka.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.security.Credentials;
import io.tideline.security.ScramMechanism;
import io.tideline.server.access.AuthenticatedIdentity;
import io.tideline.server.access.ScramExchange;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.ApiSpec;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.security.ConnectionAuthState;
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
public final class SaslAuthenticator implements ApiHandler {
    private static final ApiSpec HANDSHAKE =
            new ApiSpec(17, "SaslHandshake", 0, 1, Short.MAX_VALUE, ApiSpec.Kind.PLAIN);
    private static final ApiSpec AUTHENTICATE = new ApiSpec(36, "SaslAuthenticate", 0, 2, 2, ApiSpec.Kind.PLAIN);
    public static final List<ApiSpec> APIS = List.of(HANDSHAKE, AUTHENTICATE);

    private enum Stage {
        NEW,
        AWAITING_TOKEN,
        AWAITING_BARE_TOKEN,
        OVER
    }

    private final ConnectionAuthState authState;
    private Stage stage;

    /** The SCRAM exchange in progress. Null for PLAIN. */
    private @Nullable ScramExchange scram;

    public SaslAuthenticator(ConnectionAuthState authState) {
        this.authState = authState;
        this.stage = authState.security().protocol().usesPasswords() ? Stage.NEW : Stage.OVER;
    }

    public static boolean serves(ApiSpec api) {
        return APIS.contains(api) || api.equals(ApiSpec.BARE_TOKEN);
    }

    public boolean awaitsBareToken() {
        return stage == Stage.AWAITING_BARE_TOKEN;
    }

    @Override
    public void handle(KafkaRequest call) {
        if (call.api().equals(HANDSHAKE)) {
            call.answer(handshake(call.read(SaslHandshakeRequestData::new).mechanism(), call.version()));
        } else if (call.api().equals(ApiSpec.BARE_TOKEN)) {
            step(call, call.readBareToken());
        } else {
            authenticate(call, call.read(SaslAuthenticateRequestData::new).authBytes());
        }
    }

    private void authenticate(KafkaRequest call, byte[] token) {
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
        response.mechanisms().addAll(authState.security().policy().mechanisms());
        if (!response.mechanisms().contains(wanted)) {
            authState
                    .security()
                    .log()
                    .refused(authState.host(), "it wants a SASL mechanism other than " + response.mechanisms());
            giveUp();
            return response.setErrorCode(Errors.UNSUPPORTED_SASL_MECHANISM.code());
        }
        scram = Stream.of(ScramMechanism.values())
                .filter(mechanism -> mechanism.saslName().equals(wanted))
                .findFirst()
                .map(mechanism -> authState.security().authenticator().beginScram(mechanism, authState.host()))
                .orElse(null);
        stage = version == 0 ? Stage.AWAITING_BARE_TOKEN : Stage.AWAITING_TOKEN;
        return response;
    }

    private void step(KafkaRequest call, byte[] token) {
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
        } catch (ApiException refused) {
            fail(call, refused);
        }
    }

    private void checkPlain(KafkaRequest call, String message) {
        String[] parts = message.split("\0", -1);
        if (parts.length != 3 || !(parts[0].isEmpty() || parts[0].equals(parts[1]))) {
            throw new ApiException(
                    ErrorCode.AUTHENTICATION_FAILED, "The PLAIN message is malformed, or acts for another user.");
        }
        authState
                .security()
                .authenticator()
                .check(
                        new Credentials(parts[1], parts[2]),
                        authState.security().policy().forSaslPlain(),
                        authState.host(),
                        Reply.of(
                                identity -> call.resume(() -> succeed(call, identity, "")),
                                refused -> call.resume(() -> fail(call, refused))));
    }

    private void succeed(KafkaRequest call, AuthenticatedIdentity identity, String lastMessage) {
        stage = Stage.OVER;
        authState.admit(identity);
        answer(call, lastMessage);
    }

    /**
     * A temporary failure closes the connection: a client retries that, but treats an authentication error as fatal.
     */
    private void fail(KafkaRequest call, ApiException refused) {
        giveUp();
        if (refused.code() == ErrorCode.UNAVAILABLE || call.api().equals(ApiSpec.BARE_TOKEN)) {
            call.disconnect("it could not log in. " + refused.getMessage());
        } else {
            call.answer(new SaslAuthenticateResponseData()
                    .setErrorCode(ApiError.of(refused).code())
                    .setErrorMessage(refused.getMessage()));
        }
    }

    private void giveUp() {
        stage = Stage.OVER;
        authState.rejectLogin();
    }

    private static void answer(KafkaRequest call, String message) {
        if (call.api().equals(ApiSpec.BARE_TOKEN)) {
            call.answerBare(message.getBytes(UTF_8));
        } else {
            call.answer(new SaslAuthenticateResponseData()
                    .setAuthBytes(message.getBytes(UTF_8))
                    .setErrorMessage(null));
        }
    }
}
