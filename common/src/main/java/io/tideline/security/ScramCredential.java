package io.tideline.security;

import com.google.protobuf.ByteString;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Comparator;

/** A user's SCRAM credential (RFC 5802). It can check the password, and cannot be used in its place. */
public record ScramCredential(Key key, int iterations, ByteString salt, ByteString storedKey, ByteString serverKey) {
    public static final int MIN_ITERATIONS = 4_096;
    public static final int MAX_ITERATIONS = 16_384;
    public static final int SALT_BYTES = 24;
    private static final int MAX_SALT_BYTES = 1_024;

    /** A user has at most one credential for each mechanism. */
    public record Key(String user, ScramMechanism mechanism) implements Comparable<Key> {
        private static final Comparator<Key> ORDER =
                Comparator.comparing(Key::user).thenComparing(Key::mechanism);

        @Override
        public int compareTo(Key other) {
            return ORDER.compare(this, other);
        }
    }

    /** @throws ApiException with {@code INVALID_REQUEST} */
    public ScramCredential {
        checkName(key.user());
        if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
            throw invalid("A credential has from %d to %d iterations.".formatted(MIN_ITERATIONS, MAX_ITERATIONS));
        }
        int keyBytes = key.mechanism().keyBytes();
        if (salt.isEmpty()
                || salt.size() > MAX_SALT_BYTES
                || storedKey.size() != keyBytes
                || serverKey.size() != keyBytes) {
            throw invalid("The credential's salt or keys have the wrong length.");
        }
    }

    /** Derives a credential from the password, with a new random salt. */
    public static ScramCredential ofPassword(Key key, String password) {
        byte[] salt = new byte[SALT_BYTES];
        new SecureRandom().nextBytes(salt);
        return ofSaltedPassword(
                key, MIN_ITERATIONS, salt, key.mechanism().saltedPassword(password, salt, MIN_ITERATIONS));
    }

    public static ScramCredential ofSaltedPassword(Key key, int iterations, byte[] salt, byte[] salted) {
        ScramMechanism mechanism = key.mechanism();
        if (salted.length != mechanism.keyBytes()) {
            throw invalid("The salted password has the wrong length.");
        }
        return new ScramCredential(
                key,
                iterations,
                ByteString.copyFrom(salt),
                ByteString.copyFrom(storedKeyOf(mechanism, salted)),
                ByteString.copyFrom(mechanism.hmac(salted, "Server Key")));
    }

    /**
     * Refuses a user name that would be ambiguous. A colon would end the name in HTTP's Basic scheme. The other refused
     * forms would pass for a broker, the wildcard, an anonymous caller, or a certificate's subject.
     */
    public static void checkName(String user) {
        if (!user.matches("[^@*:=\\p{Cc}][^:=\\p{Cc}]{0,254}") || user.equals("ANONYMOUS")) {
            throw invalid(
                    "A user's name has 1 to 255 characters, without : or =, does not begin with @ or *, and is not ANONYMOUS.");
        }
    }

    /** Whether this is the user's password. The check takes milliseconds of CPU. */
    public boolean accepts(String password) {
        ScramMechanism mechanism = key.mechanism();
        byte[] salted = mechanism.saltedPassword(password, salt.toByteArray(), iterations);
        return MessageDigest.isEqual(storedKeyOf(mechanism, salted), storedKey.toByteArray());
    }

    private static byte[] storedKeyOf(ScramMechanism mechanism, byte[] salted) {
        return mechanism.hash(mechanism.hmac(salted, "Client Key"));
    }

    private static ApiException invalid(String reason) {
        return new ApiException(ErrorCode.INVALID_REQUEST, reason);
    }

    @Override
    public String toString() {
        return key.toString();
    }
}
