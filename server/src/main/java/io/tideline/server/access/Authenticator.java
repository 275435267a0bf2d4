package io.tideline.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.access.Acl;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.security.Credentials;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import io.tideline.v1.ErrorCode;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

/** Checks passwords against the stored credentials, and those of the settings file. Thread-safe. */
public final class Authenticator {
    /**
     * A verified password, cached as a keyed hash. It saves each call the milliseconds that salting a password takes.
     */
    private record Known(ScramCredential credential, ByteString fingerprint) {}

    private static final ScramMechanism HASH = ScramMechanism.SCRAM_SHA_256;

    private final SecurityPolicy policy;
    private final Supplier<AccessRules> rules;
    private final Executor hashing;
    private final RefusalLog log;
    private final SecureRandom random = new SecureRandom();
    private final byte[] fingerprintKey = new byte[HASH.keyBytes()];
    private final Map<String, Known> known = new ConcurrentHashMap<>();

    /**
     * @param rules throws an {@link ApiException} until the broker has joined
     * @param hashing runs the slow password checks, and rejects tasks when its queue is full
     */
    public Authenticator(SecurityPolicy policy, Supplier<AccessRules> rules, Executor hashing, RefusalLog log) {
        this.policy = policy;
        this.rules = rules;
        this.hashing = hashing;
        this.log = log;
        random.nextBytes(fingerprintKey);
    }

    /**
     * @throws ApiException unless the password is one of the values of {@code inter.broker.secret}
     */
    public AuthenticatedIdentity checkBroker(Credentials login, String host) {
        byte[] given = fingerprintOf(login.password());
        if (policy.secrets().stream().noneMatch(secret -> MessageDigest.isEqual(fingerprintOf(secret), given))) {
            log.refused(host, "it claims to be a broker, but its inter.broker.secret is not ours");
            throw new ApiException(ErrorCode.AUTHENTICATION_FAILED, "That is not this broker's inter.broker.secret.");
        }
        return AuthenticatedIdentity.BROKER;
    }

    /** Looks the login up among the passwords that take no time to check. Empty is not a rejection: {@link #check} decides. */
    public Optional<AuthenticatedIdentity> recognize(Credentials login, ListenerPolicy.Passwords accepted) {
        String inFile = accepted.inFile().get(login.user());
        if (inFile != null
                && !inFile.isEmpty()
                && MessageDigest.isEqual(fingerprintOf(inFile), fingerprintOf(login.password()))) {
            return Optional.of(AuthenticatedIdentity.ofUser(login.user()));
        }
        return accepted.stored() ? recognizeStored(login) : Optional.empty();
    }

    private Optional<AuthenticatedIdentity> recognizeStored(Credentials login) {
        Known last = known.get(login.user());
        boolean same = last != null
                && MessageDigest.isEqual(last.fingerprint().toByteArray(), fingerprintOf(login.password()))
                && isCurrent(last.credential());
        return same
                ? Optional.of(
                        AuthenticatedIdentity.of(Objects.requireNonNull(last).credential()))
                : Optional.empty();
    }

    /**
     * Checks a password, and replies on any thread. Fails with {@code AUTHENTICATION_FAILED}, or with
     * {@code UNAVAILABLE} if it cannot tell now.
     */
    public void check(
            Credentials login, ListenerPolicy.Passwords accepted, String host, Reply<AuthenticatedIdentity> reply) {
        Optional<AuthenticatedIdentity> recognized = recognize(login, accepted);
        if (recognized.isPresent()) {
            reply.ok(recognized.get());
            return;
        }
        if (!accepted.stored()) {
            reply.fail(refuse(Optional.of(login.user()).filter(accepted.inFile()::containsKey), host));
            return;
        }
        try {
            hashing.execute(() -> {
                AuthenticatedIdentity identity;
                try {
                    identity = recognizeStored(login).orElseGet(() -> verify(login, host));
                } catch (ApiException refused) {
                    reply.fail(refused);
                    return;
                }
                reply.ok(identity);
            });
        } catch (RejectedExecutionException full) {
            reply.fail(new ApiException(ErrorCode.UNAVAILABLE, "Too many passwords are waiting to be checked. Retry."));
        }
    }

    public ScramExchange beginScram(ScramMechanism mechanism, String host) {
        return new ScramExchange(this, mechanism, new BigInteger(160, random).toString(Character.MAX_RADIX), host);
    }

    /** False once the user has been deleted, or has a new password. */
    public boolean isCurrent(ScramCredential credential) {
        return rules.get()
                .credential(credential.key())
                .filter(credential::equals)
                .isPresent();
    }

    /**
     * The user's credential. An unknown user gets a fake one that accepts no password and has the same salt on every
     * broker, so that no response reveals which users exist.
     */
    ScramCredential credentialFor(String user, ScramMechanism mechanism) {
        return rules.get().credential(new ScramCredential.Key(user, mechanism)).orElseGet(() -> {
            byte[] salt = Arrays.copyOf(
                    HASH.hmac(policy.secrets().get(0).getBytes(UTF_8), mechanism + ":" + user),
                    ScramCredential.SALT_BYTES);
            byte[] salted = new byte[mechanism.keyBytes()];
            random.nextBytes(salted);
            return ScramCredential.ofSaltedPassword(
                    new ScramCredential.Key("unknown", mechanism), ScramCredential.MIN_ITERATIONS, salt, salted);
        });
    }

    ApiException refuse(ScramCredential tried, String host) {
        return refuse(
                Optional.of(tried)
                        .filter(this::isCurrent)
                        .map(known -> known.key().user()),
                host);
    }

    /** Logs a failed login. An unknown user's name is left out: it may be a password, typed in the wrong place. */
    private ApiException refuse(Optional<String> knownUser, String host) {
        log.refused(
                knownUser.map(user -> Acl.USER + user + " at " + host).orElse(host),
                knownUser.isPresent() ? "its password is wrong" : "its user is unknown");
        return new ApiException(ErrorCode.AUTHENTICATION_FAILED, "The user or the password is wrong.");
    }

    private AuthenticatedIdentity verify(Credentials login, String host) {
        ScramCredential credential = rules.get()
                .credential(new ScramCredential.Key(login.user(), ScramMechanism.SCRAM_SHA_512))
                .filter(any -> rules.get()
                        .credential(new ScramCredential.Key(login.user(), HASH))
                        .isEmpty())
                .orElseGet(() -> credentialFor(login.user(), HASH));
        if (login.password().isEmpty() || !credential.accepts(login.password())) {
            throw refuse(credential, host);
        }
        known.values().removeIf(old -> !isCurrent(old.credential()));
        known.put(login.user(), new Known(credential, ByteString.copyFrom(fingerprintOf(login.password()))));
        return AuthenticatedIdentity.of(credential);
    }

    private byte[] fingerprintOf(String password) {
        return HASH.hmac(fingerprintKey, password);
    }
}
