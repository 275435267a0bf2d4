package io.tideline.security;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.primitives.Bytes;
import io.tideline.settings.SettingException;
import io.tideline.thread.LoopThreads;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The text of one PEM file. Every error message names the file, and quotes nothing of it. */
record Pem(Path file, String text) {
    private static final int MAX_BYTES = 4 << 20;
    private static final Pattern BLOCK =
            Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);
    private static final int SEQUENCE = 0x30;
    private static final int OCTET_STRING = 0x04;
    private static final byte[] VERSION_ZERO = {0x02, 0x01, 0x00};

    /**
     * @throws SettingException if the file cannot be read. The other methods throw it for bad contents
     */
    static Pem read(Path file) {
        LoopThreads.checkMayBlock("read a certificate or key");
        try (InputStream in = Files.newInputStream(file)) {
            return new Pem(file, new String(in.readNBytes(MAX_BYTES), US_ASCII));
        } catch (NoSuchFileException e) {
            throw new SettingException("There is no file " + file + ".", e);
        } catch (IOException e) {
            throw new SettingException("%s cannot be read: %s.".formatted(file, e), e);
        }
    }

    List<X509Certificate> certificates() {
        List<X509Certificate> found = new ArrayList<>();
        for (MatchResult block : blocks("CERTIFICATE")) {
            try {
                found.add((X509Certificate) CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(bytesOf(block))));
            } catch (CertificateException | IllegalArgumentException e) {
                throw new SettingException(file + " holds a damaged certificate.", e);
            }
        }
        if (found.isEmpty()) {
            throw new SettingException(
                    file + " holds no certificate in PEM form. Save it as ASCII, or convert a JKS or PKCS #12 store.");
        }
        return found;
    }

    PrivateKey keyFor(Certificate certificate) {
        MatchResult block = blocks("PRIVATE KEY").stream()
                .findFirst()
                .orElseThrow(() -> new SettingException(
                        "%s holds no private key. Add it, or set %s.".formatted(file, TlsFiles.KEY.name())));
        if (block.group().contains("ENCRYPTED")) {
            throw new SettingException("The key in " + file + " is encrypted. Decrypt it with 'openssl pkey'.");
        }
        PublicKey owner = certificate.getPublicKey();
        try {
            byte[] pkcs8 = block.group(1).equals("PRIVATE KEY") ? bytesOf(block) : toPkcs8(bytesOf(block), owner);
            return KeyFactory.getInstance(owner.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new SettingException(
                    "The key in %s is damaged, or is not the %s key of its certificate."
                            .formatted(file, owner.getAlgorithm()),
                    e);
        }
    }

    private List<MatchResult> blocks(String labelEnd) {
        return BLOCK.matcher(text)
                .results()
                .filter(block -> block.group(1).endsWith(labelEnd))
                .toList();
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
        return file.toString();
    }
}
