package io.tideline.server.mirror.kafka;

import io.tideline.model.ApiException;
import io.tideline.security.Credentials;
import io.tideline.v1.ErrorCode;
import java.security.NoSuchAlgorithmException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslClient;
import javax.security.sasl.SaslException;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.security.scram.internals.ScramMechanism;
import org.apache.kafka.common.security.scram.internals.ScramSaslClient;

/** The SASL exchange of one new connection to a source, with PLAIN or SCRAM. */
final class SourceLogin {
    private final SourceConnection connection;
    private final String mechanism;
    private final Credentials credentials;

    SourceLogin(SourceConnection connection, String mechanism, Credentials credentials) {
        this.connection = connection;
        this.mechanism = mechanism;
        this.credentials = credentials;
    }

    CompletableFuture<Void> run() {
        var handshake = new SaslHandshakeRequestData().setMechanism(mechanism);
        return connection
                .ask(new SourceRequest<>(handshake, 1, 1, SaslHandshakeResponseData.class))
                .thenCompose(response -> {
                    if (response.errorCode() == Errors.UNSUPPORTED_SASL_MECHANISM.code()) {
                        throw refused("it offers %s, and not %s".formatted(response.mechanisms(), mechanism));
                    }
                    if (response.errorCode() != Errors.NONE.code()) {
                        throw refused("it takes no passwords on this port. Check security.protocol");
                    }
                    SaslClient client = newClient();
                    return exchange(client, evaluate(client, new byte[0]));
                });
    }

    /** The source's own message is left out of a refusal, because it may quote what was sent. */
    private CompletableFuture<Void> exchange(SaslClient client, byte[] token) {
        var request = new SaslAuthenticateRequestData().setAuthBytes(token);
        return connection
                .ask(new SourceRequest<>(request, 1, 2, SaslAuthenticateResponseData.class))
                .thenCompose(response -> {
                    if (response.errorCode() != Errors.NONE.code()) {
                        throw refused("the username or the password is wrong for " + mechanism);
                    }
                    byte[] next = client.isComplete() ? new byte[0] : evaluate(client, response.authBytes());
                    if (!client.isComplete()) {
                        return exchange(client, next);
                    }
                    connection.limitSession(response.sessionLifetimeMs());
                    return CompletableFuture.completedFuture(null);
                });
    }

    private SaslClient newClient() {
        try {
            return ScramMechanism.isScram(mechanism)
                    ? new ScramSaslClient(ScramMechanism.forMechanismName(mechanism), this::supplyCredentials)
                    : Sasl.createSaslClient(
                            new String[] {mechanism},
                            null,
                            "kafka",
                            connection.broker().host(),
                            Map.of(),
                            this::supplyCredentials);
        } catch (NoSuchAlgorithmException | SaslException e) {
            throw new IllegalStateException("This JDK cannot log in with " + mechanism, e);
        }
    }

    private byte[] evaluate(SaslClient client, byte[] challenge) {
        try {
            return client.evaluateChallenge(challenge);
        } catch (SaslException e) {
            throw refused("it did not keep to " + mechanism + ", or did not prove that it knows the password");
        }
    }

    private void supplyCredentials(Callback[] callbacks) throws UnsupportedCallbackException {
        for (Callback callback : callbacks) {
            if (callback instanceof NameCallback name) {
                name.setName(credentials.user());
            } else if (callback instanceof PasswordCallback password) {
                password.setPassword(credentials.password().toCharArray());
            } else {
                throw new UnsupportedCallbackException(callback);
            }
        }
    }

    private ApiException refused(String why) {
        return new ApiException(
                ErrorCode.AUTHENTICATION_FAILED,
                "The login to the source at %s failed: %s.".formatted(connection.broker(), why));
    }
}
