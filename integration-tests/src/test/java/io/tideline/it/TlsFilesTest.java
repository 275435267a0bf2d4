package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.tideline.it.fixture.Command;
import io.tideline.it.kafka.Programs;
import io.tideline.security.Tls;
import io.tideline.security.TlsFiles;
import io.tideline.settings.SettingSet;
import io.tideline.testkit.cluster.DevCertificateAuthority;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import javax.net.ssl.SSLParameters;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TlsFilesTest {
    private Path directory;
    private DevCertificateAuthority authority;
    private Path first;
    private Path second;

    @BeforeAll
    void issue(@TempDir Path temporary) throws Exception {
        directory = temporary;
        authority = DevCertificateAuthority.in(directory, "CN=Authority");
        first = authority.issue("first.pem", "CN=first");
        second = authority.issue("second.pem", "CN=second");
    }

    @Test
    void theHostNameMustBeInTheCertificate() throws Exception {
        Tls server = serving(first, first);

        assertThat(subjectShownBy(server, "localhost")).isEqualTo("CN=first");
        assertThatThrownBy(() -> subjectShownBy(server, "elsewhere.test"))
                .hasMessageContaining("the certificate of CN=first does not fit")
                .hasMessageContaining("elsewhere.test");
    }

    @Test
    void aCertificateIsTakenOnlyOnceItsKeyHasComeToo() throws Exception {
        Path certificate = Files.copy(first, directory.resolve("tls.crt"));
        Path key = Files.copy(first, directory.resolve("tls.key"));
        Tls server = serving(certificate, key);

        Files.copy(second, certificate, StandardCopyOption.REPLACE_EXISTING);
        server.refresh();
        assertThat(subjectShownBy(server, "localhost")).isEqualTo("CN=first");

        Files.writeString(key, "");
        server.refresh();
        assertThat(subjectShownBy(server, "localhost")).isEqualTo("CN=first");

        Files.copy(second, key, StandardCopyOption.REPLACE_EXISTING);
        server.refresh();
        assertThat(subjectShownBy(server, "localhost")).isEqualTo("CN=second");
    }

    @Test
    void filesThatCannotBeUsedAreNamedWithTheReason() throws Exception {
        Path expired = authority.issue("expired.pem", "CN=late", "-startdate", "-9d", "-validity", "1");
        Path store = directory.resolve("ca.p12");

        assertThatThrownBy(() -> serving(expired, expired))
                .hasMessageContainingAll("expired.pem", "the certificate of CN=late expired at");
        assertThatThrownBy(() -> serving(first, second))
                .hasMessageContaining("second.pem is not that of the first certificate in");
        assertThatThrownBy(() -> serving(first, authority.certificate()))
                .hasMessageContaining("ca.pem holds no private key");
        assertThatThrownBy(() -> serving(store, store))
                .hasMessageContaining("ca.p12 holds no private key with a certificate, or needs its password");
        assertThatThrownBy(() -> serving(directory.resolve("absent"), first)).hasMessageContaining("There is no file");
    }

    @Test
    void aClientsExpiredCertificateIsReportedAsThat() throws Exception {
        authority.issue("lapsed.pem", "CN=lapsed", "-startdate", "-9d", "-validity", "1");
        List<String> refusals = new ArrayList<>();
        Tls server = new Tls(
                new TlsFiles(Optional.of(first), Optional.empty(), Optional.of(authority.certificate())),
                refusals::add);
        File lapsed = directory.resolve("lapsed.pem").toFile();
        SslContext careless = SslContextBuilder.forClient()
                .keyManager(lapsed, lapsed)
                .trustManager(authority.certificate().toFile())
                .build();

        assertThatThrownBy(() -> shakeHands(careless, server, "localhost")).hasMessageContaining("expired");

        assertThat(refusals).singleElement().asString().startsWith("the certificate of CN=lapsed expired at ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"RSA", "EC"})
    void keysInOpenSslsOlderFormsAndWithWindowsLineEndsAreRead(String algorithm) throws Exception {
        Path both = authority.issue(algorithm + ".pem", "CN=" + algorithm, "-keyalg", algorithm);
        String older = Command.start(Programs.onPath(directory, "openssl", "pkey", "-traditional", "-in", both))
                .result();
        assertThat(older).startsWith("-----BEGIN " + algorithm + " PRIVATE KEY");
        Path key = Files.writeString(directory.resolve(algorithm + ".key"), "\uFEFF" + older.replace("\n", "\r\n"));

        assertThat(subjectShownBy(serving(both, key), "localhost")).isEqualTo("CN=" + algorithm);
    }

    @ParameterizedTest
    @ValueSource(strings = {"JKS", "PKCS12"})
    void javasStoresAreReadWithTheirPasswords(String type) throws Exception {
        Map<String, String> settings = new HashMap<>(Map.of(
                "ssl.keystore.location", storeOf(type, first, "keys").toString(),
                "ssl.keystore.password", "store-secret",
                "ssl.key.password", "key-secret",
                "ssl.truststore.location",
                        storeOf(type, authority.certificate(), "trust").toString(),
                "ssl.truststore.password", "store-secret"));
        Tls both = tlsOf(settings);

        assertThat(shakeHands(both.forGrpcClient(), both, "localhost")).isEqualTo("CN=first");

        settings.remove("ssl.key.password");
        assertThatThrownBy(() -> tlsOf(settings)).hasMessageContaining("Set ssl.key.password");
        settings.put("ssl.keystore.password", "hunter2");
        assertThatThrownBy(() -> tlsOf(settings))
                .hasMessageContainingAll("The password of the store", "keys." + type)
                .hasMessageNotContaining("hunter2");
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"-v2 aes256", "-v1 PBE-SHA1-3DES"})
    void anEncryptedKeyIsReadFromTheSettingsThemselves(String cipher) throws Exception {
        String[] option = cipher.split(" ", -1);
        String key = Command.start(Programs.onPath(
                        directory,
                        "openssl",
                        "pkcs8",
                        "-topk8",
                        option[0],
                        option[1],
                        "-passout",
                        "pass:key-secret",
                        "-in",
                        first))
                .result();
        Map<String, String> settings = new HashMap<>(Map.of(
                "ssl.keystore.key", key.replace('\n', ' '),
                "ssl.key.password", "key-secret",
                "ssl.keystore.certificate.chain", Files.readString(first).replaceAll("(?s).*END PRIVATE KEY-----", ""),
                "ssl.truststore.certificates", Files.readString(authority.certificate())));
        Tls both = tlsOf(settings);

        assertThat(shakeHands(both.forGrpcClient(), both, "localhost")).isEqualTo("CN=first");

        settings.put("ssl.key.password", "hunter2");
        assertThatThrownBy(() -> tlsOf(settings)).hasMessageContaining("the key in ssl.keystore.key is wrong");
    }

    @Test
    void theHostNameCheckCanBeTurnedOffButTheAuthorityStillCounts() throws Exception {
        String off = "ssl.endpoint.identification.algorithm";
        Tls trusting = tlsOf(Map.of(
                off, "", "ssl.truststore.location", authority.certificate().toString()));
        Tls stranger = tlsOf(Map.of(off, "", "ssl.truststore.location", second.toString()));

        assertThat(shakeHands(trusting.forGrpcClient(), serving(first, first), "elsewhere.test"))
                .isEqualTo("CN=first");
        assertThatThrownBy(() -> shakeHands(stranger.forGrpcClient(), serving(first, first), "localhost"))
                .hasMessageContaining("not a trusted authority");
        assertThatThrownBy(() -> tlsOf(Map.of(off, ""))).hasMessageContaining("any public certificate");
    }

    @Test
    void onlyTheListedVersionsAndCiphersAreOffered() {
        String cipher = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384";
        var engine = tlsOf(Map.of("ssl.enabled.protocols", "TLSv1.2,TLSv1.1", "ssl.cipher.suites", cipher))
                .forServer(ClientAuth.NONE, false)
                .newEngine(ByteBufAllocator.DEFAULT);

        assertThat(engine.getEnabledProtocols()).containsExactly("TLSv1.2");
        assertThat(engine.getEnabledCipherSuites()).containsExactly(cipher);
    }

    private static Tls tlsOf(Map<String, String> settings) {
        return new Tls(TlsFiles.from(new SettingSet("client", TlsFiles.SETTINGS).parse(settings)));
    }

    /** Writes the certificate of a PEM file, and its key if it has one, to a store. */
    private Path storeOf(String type, Path pem, String name) throws Exception {
        Map<String, byte[]> blocks = new HashMap<>();
        Pattern.compile("BEGIN ([A-Z ]+)-----([^-]+)")
                .matcher(Files.readString(pem))
                .results()
                .forEach(block ->
                        blocks.put(block.group(1), Base64.getMimeDecoder().decode(block.group(2))));
        Certificate certificate = CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(blocks.get("CERTIFICATE")));
        KeyStore store = KeyStore.getInstance(type);
        store.load(null, null);
        store.setCertificateEntry("certificate", certificate);
        if (blocks.containsKey("PRIVATE KEY")) {
            store.setKeyEntry(
                    "key",
                    KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(blocks.get("PRIVATE KEY"))),
                    "key-secret".toCharArray(),
                    new Certificate[] {certificate});
        }
        Path file = directory.resolve(name + "." + type);
        try (var out = Files.newOutputStream(file)) {
            store.store(out, "store-secret".toCharArray());
        }
        return file;
    }

    private Tls serving(Path certificate, Path key) {
        return new Tls(new TlsFiles(Optional.of(certificate), Optional.of(key), Optional.of(authority.certificate())));
    }

    private String subjectShownBy(Tls server, String host) throws Exception {
        Tls client = new Tls(new TlsFiles(Optional.empty(), Optional.empty(), Optional.of(authority.certificate())));
        return shakeHands(client.forGrpcClient(), server, host);
    }

    /** In memory. The client checks the host name, as gRPC has it do. */
    private static String shakeHands(SslContext client, Tls server, String host) throws Exception {
        SslHandler caller = client.newHandler(ByteBufAllocator.DEFAULT, host, 1);
        SSLParameters parameters = caller.engine().getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        caller.engine().setSSLParameters(parameters);
        SslHandler callee = server.forServer(ClientAuth.OPTIONAL, true).newHandler(ByteBufAllocator.DEFAULT);
        var near = new EmbeddedChannel(caller);
        var far = new EmbeddedChannel(callee);
        try {
            while (!near.outboundMessages().isEmpty() || !far.outboundMessages().isEmpty()) {
                carry(near, far);
                carry(far, near);
            }
            return caller.engine().getSession().getPeerPrincipal().getName();
        } finally {
            for (EmbeddedChannel end : List.of(near, far)) {
                end.close();
                end.releaseOutbound();
            }
        }
    }

    private static void carry(EmbeddedChannel from, EmbeddedChannel to) {
        for (Object bytes = from.readOutbound(); bytes != null; bytes = from.readOutbound()) {
            to.writeInbound(bytes);
        }
    }
}
