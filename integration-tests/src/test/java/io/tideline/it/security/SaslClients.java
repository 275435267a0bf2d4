package io.tideline.it.security;

import io.tideline.security.Credentials;
import java.util.Map;
import java.util.Objects;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.CallbackHandler;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslClient;
import javax.security.sasl.SaslException;
import org.apache.kafka.common.security.scram.internals.ScramSaslClient;

/** The client's side of SASL, by others than us: Kafka's SCRAM, which checks the broker's proof too, and the JDK's PLAIN. */
final class SaslClients {
    private SaslClients() {}

    static SaslClient of(String mechanism, Credentials login) {
        CallbackHandler prompts = callbacks -> {
            for (Callback callback : callbacks) {
                if (callback instanceof NameCallback name) {
                    name.setName(login.user());
                } else if (callback instanceof PasswordCallback password) {
                    password.setPassword(login.password().toCharArray());
                }
            }
        };
        String[] mechanisms = {mechanism};
        try {
            return mechanism.equals("PLAIN")
                    ? Sasl.createSaslClient(mechanisms, null, "kafka", "localhost", Map.of(), prompts)
                    : new ScramSaslClient.ScramSaslClientFactory()
                            .createSaslClient(mechanisms, null, "kafka", "localhost", Map.of(), prompts);
        } catch (SaslException e) {
            throw new AssertionError(e);
        }
    }

    /** Empty once the client has no more to say. */
    static byte[] reply(SaslClient client, byte[] challenge) {
        try {
            return client.isComplete()
                    ? new byte[0]
                    : Objects.requireNonNullElse(client.evaluateChallenge(challenge), new byte[0]);
        } catch (SaslException e) {
            throw new AssertionError("The client does not accept the broker's token", e);
        }
    }
}
