package io.tideline.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.model.ApiException;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import io.tideline.v1.ErrorCode;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of one SCRAM login (RFC 5802, KIP-84), without channel binding. Each step throws an {@link ApiException}
 * if the client has failed it.
 */
public final class ScramExchange {
    private static final Pattern FIRST = Pattern.compile("([ny],(?:a=([^,]*))?,)(n=([^,]+),r=([^,]+)(?:,.*)?)");
    private static final Pattern FINAL = Pattern.compile("(c=([^,]*),r=([^,]+)(?:,.*)?),p=([^,]+)");

    public record Success(AuthenticatedIdentity identity, String lastMessage) {}

    private record Challenged(ScramCredential credential, String header, String clientNonce, String transcript) {}

    private final Authenticator authenticator;
    private final ScramMechanism mechanism;
    private final String ownNonce;
    private final String host;
    private @Nullable Challenged challenged;

    ScramExchange(Authenticator authenticator, ScramMechanism mechanism, String ownNonce, String host) {
        this.authenticator = authenticator;
        this.mechanism = mechanism;
        this.ownNonce = ownNonce;
        this.host = host;
    }

    public boolean hasChallenged() {
        return challenged != null;
    }

    public String challenge(String clientFirst) {
        Matcher first = match(FIRST, clientFirst);
        String actsFor = first.group(2);
        if (actsFor != null && !actsFor.isEmpty() && !actsFor.equals(first.group(4))) {
            throw failed("One user cannot act for another.");
        }
        ScramCredential credential =
                authenticator.credentialFor(first.group(4).replace("=2C", ",").replace("=3D", "="), mechanism);
        String challenge = "r=%s%s,s=%s,i=%d"
                .formatted(first.group(5), ownNonce, encode(credential.salt().toByteArray()), credential.iterations());
        challenged = new Challenged(credential, first.group(1), first.group(5), first.group(3) + "," + challenge);
        return challenge;
    }

    public Success conclude(String clientFinal) {
        Challenged sent = Objects.requireNonNull(challenged);
        Matcher last = match(FINAL, clientFinal);
        String nonce = sent.clientNonce() + ownNonce;
        // librdkafka before 2.6.1 prepends its client nonce a second time.
        if (!(last.group(3).equals(nonce) || last.group(3).equals(sent.clientNonce() + nonce))
                || !last.group(2).equals(encode(sent.header().getBytes(UTF_8)))) {
            throw failed("The SCRAM answer is to another challenge.");
        }
        ScramCredential credential = sent.credential();
        String transcript = sent.transcript() + "," + last.group(1);
        byte[] storedKey = credential.storedKey().toByteArray();
        byte[] clientKey = xor(mechanism.hmac(storedKey, transcript), last.group(4));
        if (!MessageDigest.isEqual(mechanism.hash(clientKey), storedKey) || !authenticator.isCurrent(credential)) {
            throw authenticator.refuse(credential, host);
        }
        return new Success(
                AuthenticatedIdentity.of(credential),
                "v=" + encode(mechanism.hmac(credential.serverKey().toByteArray(), transcript)));
    }

    private static byte[] xor(byte[] signature, String encodedProof) {
        byte[] proof;
        try {
            proof = Base64.getDecoder().decode(encodedProof);
        } catch (IllegalArgumentException notBase64) {
            throw malformed();
        }
        if (proof.length != signature.length) {
            throw malformed();
        }
        for (int i = 0; i < proof.length; i++) {
            proof[i] ^= signature[i];
        }
        return proof;
    }

    private static Matcher match(Pattern form, String message) {
        Matcher parts = form.matcher(message);
        if (!parts.matches()) {
            throw malformed();
        }
        return parts;
    }

    private static String encode(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static ApiException malformed() {
        return failed("The SCRAM message is malformed.");
    }

    private static ApiException failed(String reason) {
        return new ApiException(ErrorCode.AUTHENTICATION_FAILED, reason);
    }
}
