package io.tideline.testkit.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateEncodingException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A certificate authority in a directory. The JDK has no API that issues certificates, so this runs its {@code keytool}. */
public final class DevCertificateAuthority {
    private static final String ALIAS = "authority";

    /** Key stores must have a password. Their real protection is that only their owner can open the directory. */
    private static final String STORE_PASSWORD = "tideline";

    private static final long TIMEOUT_S = 60;

    private final Path directory;

    private DevCertificateAuthority(Path directory) {
        this.directory = directory;
    }

    /** Creates the authority, unless the directory has one already. */
    public static DevCertificateAuthority in(Path directory, String subject) throws IOException, InterruptedException {
        Files.createDirectories(directory);
        if (directory.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
        }
        var authority = new DevCertificateAuthority(directory);
        if (!Files.exists(authority.certificate())) {
            Files.deleteIfExists(authority.store());
            KeyStore.PrivateKeyEntry own = generate(authority.store(), ALIAS, subject, List.of("-ext", "bc:critical"));
            SettingsFile.writePrivately(authority.certificate(), pemOf(own.getCertificate()));
        }
        return authority;
    }

    /** The authority's certificate, which both ends must trust. */
    public Path certificate() {
        return directory.resolve("ca.pem");
    }

    /**
     * Writes a new key, with its certificate for this machine's loopback names, over any file of that name.
     *
     * @param keytoolOptions override the defaults
     */
    public Path issue(String fileName, String subject, String... keytoolOptions)
            throws IOException, InterruptedException {
        List<String> options =
                new ArrayList<>(List.of("-signer", ALIAS, "-ext", "san=dns:localhost,ip:127.0.0.1,ip:::1"));
        options.addAll(List.of(keytoolOptions));
        Path scratch = Files.copy(store(), directory.resolve(fileName + ".p12"), StandardCopyOption.REPLACE_EXISTING);
        try {
            KeyStore.PrivateKeyEntry issued = generate(scratch, "issued", subject, options);
            Path file = directory.resolve(fileName);
            SettingsFile.writePrivately(
                    file, pem("PRIVATE KEY", issued.getPrivateKey().getEncoded()) + pemOf(issued.getCertificate()));
            return file;
        } finally {
            Files.delete(scratch);
        }
    }

    private Path store() {
        return directory.resolve("ca.p12");
    }

    private static KeyStore.PrivateKeyEntry generate(Path store, String alias, String subject, List<String> options)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-J-XX:TieredStopAtLevel=1",
                "-genkeypair",
                "-keystore",
                store.toString(),
                "-storepass:env",
                "STORE_PASSWORD",
                "-alias",
                alias,
                "-dname",
                subject));
        // Validity starts a day early, for a client whose clock is behind.
        Map.of("-keyalg", "EC", "-startdate", "-1d", "-validity", "3650").forEach((option, value) -> {
            if (!options.contains(option)) {
                command.addAll(List.of(option, value));
            }
        });
        command.addAll(options);
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("STORE_PASSWORD", STORE_PASSWORD);
        Process keytool = builder.start();
        keytool.getOutputStream().close();
        if (!keytool.waitFor(TIMEOUT_S, TimeUnit.SECONDS)) {
            keytool.destroyForcibly();
            throw new CommandFailure("keytool did not make a certificate within " + TIMEOUT_S + " s.");
        }
        if (keytool.exitValue() != 0) {
            throw new CommandFailure("keytool could not make a certificate: "
                    + new String(keytool.getInputStream().readAllBytes(), UTF_8).strip());
        }
        try {
            char[] password = STORE_PASSWORD.toCharArray();
            return (KeyStore.PrivateKeyEntry) KeyStore.getInstance(store.toFile(), password)
                    .getEntry(alias, new KeyStore.PasswordProtection(password));
        } catch (GeneralSecurityException e) {
            throw new CommandFailure(store + " is not as keytool wrote it. Delete its directory.", e);
        }
    }

    private static String pemOf(Certificate certificate) {
        try {
            return pem("CERTIFICATE", certificate.getEncoded());
        } catch (CertificateEncodingException e) {
            throw new IllegalStateException("keytool made a certificate that has no encoding", e);
        }
    }

    private static String pem(String label, byte[] bytes) {
        return "-----BEGIN %s-----\n%s\n-----END %s-----\n"
                .formatted(label, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes), label);
    }
}
