package io.tideline.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/** The two SCRAM mechanisms, with the functions that RFC 5802 builds on. */
public enum ScramMechanism {
    SCRAM_SHA_256("SHA-256", "HmacSHA256", 32),
    SCRAM_SHA_512("SHA-512", "HmacSHA512", 64);

    private final String digest;
    private final String mac;
    private final int keyBytes;

    ScramMechanism(String digest, String mac, int keyBytes) {
        this.digest = digest;
        this.mac = mac;
        this.keyBytes = keyBytes;
    }

    public String saslName() {
        return "SCRAM-" + digest;
    }

    public int keyBytes() {
        return keyBytes;
    }

    public byte[] hash(byte[] data) {
        try {
            return MessageDigest.getInstance(digest).digest(data);
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    public byte[] hmac(byte[] key, String text) {
        try {
            Mac hmac = Mac.getInstance(mac);
            hmac.init(new SecretKeySpec(key, mac));
            return hmac.doFinal(text.getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    /** Derives SCRAM's SaltedPassword with PBKDF2, which takes milliseconds by design. */
    public byte[] saltedPassword(String password, byte[] salt, int iterations) {
        try {
            return SecretKeyFactory.getInstance("PBKDF2With" + mac)
                    .generateSecret(new PBEKeySpec(password.toCharArray(), salt, iterations, Byte.SIZE * keyBytes))
                    .getEncoded();
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    private IllegalStateException missing(GeneralSecurityException cause) {
        return new IllegalStateException("This JDK cannot do " + saslName(), cause);
    }
}
