package io.tideline.security;

import com.google.common.primitives.Bytes;
import io.tideline.settings.SettingException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** PEM text, from the file or the setting that {@code source} names. */
record Pem(String source, String text) implements KeyMaterial {
    private static final Pattern BLOCK =
            Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);
    private static final int SEQUENCE = 0x30;
    private static final int OCTET_STRING = 0x04;
    private static final byte[] VERSION_ZERO = {0x02, 0x01, 0x00};

    static String textOf(List<X509Certificate> certificates) {
        var text = new StringBuilder();
        for (X509Certificate certificate : certificates) {
            try {
                text.append(blockOf("CERTIFICATE", certificate.getEncoded()));
            } catch (CertificateException e) {
                throw new IllegalStateException("A certificate that was decoded cannot be encoded", e);
            }
        }
        return text.toString();
    }

    static String textOf(PrivateKey key) {
        return blockOf("PRIVATE KEY", key.getEncoded());
    }

    @Override
    public List<X509Certificate> authorities() {
        return chain();
    }

    @Override
    public List<X509Certificate> chain() {
        List<X509Certificate> found = new ArrayList<>();
        for (MatchResult block : blocks("CERTIFICATE")) {
            try {
                found.add((X509Certificate) CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(bytesOf(block))));
            } catch (CertificateException | IllegalArgumentException e) {
                throw new SettingException(source + " holds a damaged certificate.", e);
            }
        }
        if (found.isEmpty()) {
            throw new SettingException(source + " holds no certificate in PEM form. Save it as ASCII.");
        }
        return found;
    }

    @Override
    public PrivateKey keyFor(X509Certificate certificate, Optional<String> keyPassword) {
        MatchResult block = blocks("PRIVATE KEY").stream()
                .findFirst()
                .orElseThrow(() -> new SettingException(
                        "%s holds no private key. Add it, or set %s.".formatted(source, TlsFiles.KEY.name())));
        if (block.group(2).contains("ENCRYPTED")) {
            throw new SettingException("The key in " + source
                    + " is encrypted in OpenSSL's old way. Convert it with 'openssl pkcs8 -topk8'.");
        }
        PublicKey owner = certificate.getPublicKey();
        try {
            byte[] pkcs8 = switch (block.group(1)) {
                case "PRIVATE KEY" -> bytesOf(block);
                case "ENCRYPTED PRIVATE KEY" -> decrypt(bytesOf(block), keyPassword);
                default -> toPkcs8(bytesOf(block), owner);
            };
            return KeyFactory.getInstance(owner.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
        } catch (SettingException e) {
            throw e;
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new SettingException(
                    "The key in %s is damaged, or is not the %s key of its certificate."
                            .formatted(source, owner.getAlgorithm()),
                    e);
        }
    }

    private byte[] decrypt(byte[] encrypted, Optional<String> password) {
        char[] secret = password.orElseThrow(
                        () -> new SettingException("The key in " + source + " is encrypted. Set ssl.key.password."))
                .toCharArray();
        try {
            var info = new EncryptedPrivateKeyInfo(encrypted);
            // With PBES2, older JDKs name the cipher only in the text of its parameters.
            String algorithm = info.getAlgName().startsWith("PBEWith")
                    ? info.getAlgName()
                    : String.valueOf(info.getAlgParameters());
            Cipher cipher = Cipher.getInstance(algorithm);
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    SecretKeyFactory.getInstance(algorithm).generateSecret(new PBEKeySpec(secret)),
                    info.getAlgParameters());
            return info.getKeySpec(cipher).getEncoded();
        } catch (InvalidKeySpecException e) {
            throw new SettingException("The password of the key in " + source + " is wrong. Set ssl.key.password.", e);
        } catch (IOException | GeneralSecurityException e) {
            throw new SettingException(
                    "This JDK cannot decrypt the key in %s. Convert it with 'openssl pkcs8 -topk8 -v2 aes256'."
                            .formatted(source),
                    e);
        }
    }

    private List<MatchResult> blocks(String labelEnd) {
        return BLOCK.matcher(text)
                .results()
                .filter(block -> block.group(1).endsWith(labelEnd))
                .toList();
    }

    private static String blockOf(String label, byte[] bytes) {
        return "-----BEGIN " + label + "-----\n" + Base64.getEncoder().encodeToString(bytes) + "\n-----END " + label
                + "-----\n";
    }

    private static byte[] bytesOf(MatchResult block) {
        return Base64.getMimeDecoder().decode(block.group(2));
    }

    /** Wraps a key in one of OpenSSL's older formats as PKCS #8, with the algorithm identifier from the public key. */
    private static byte[] toPkcs8(byte[] bareKey, PublicKey owner) {
        byte[] info = owner.getEncoded();
        int start = 2 + (info[1] < 0 ? info[1] & 0x7F : 0);
        byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
        return der(SEQUENCE, Bytes.concat(VERSION_ZERO, algorithm, der(OCTET_STRING, bareKey)));
    }

    private static byte[] der(int tag, byte[] content) {
        int length = content.length;
        byte[] head = length < 0x80
                ? new byte[] {(byte) tag, (byte) length}
                : length < 0x100
                        ? new byte[] {(byte) tag, (byte) 0x81, (byte) length}
                        : new byte[] {(byte) tag, (byte) 0x82, (byte) (length >> 8), (byte) length};
        return Bytes.concat(head, content);
    }

    @Override
    public String toString() {
        return source;
    }
}
