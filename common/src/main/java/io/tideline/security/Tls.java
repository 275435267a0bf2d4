package io.tideline.security;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import io.tideline.model.Address;
import io.tideline.settings.SettingException;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The TLS context of a client or broker, from files that can be reloaded. A reload does not affect open
 * connections. Thread-safe.
 */
public final class Tls {
    private static final Logger LOG = LoggerFactory.getLogger(Tls.class);
    public static final List<String> VERSIONS = List.of("TLSv1.3", "TLSv1.2");

    /** A resumed TLS session checks no certificate, so an expired or distrusted one can keep working for this long. */
    private static final int RESUMABLE_SECONDS = 60;

    private static final ApplicationProtocolConfig HTTP_2 = new ApplicationProtocolConfig(
            ApplicationProtocolConfig.Protocol.ALPN,
            ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
            ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
            ApplicationProtocolNames.HTTP_2);

    private record Contents(
            Optional<KeyMaterial> certificate, Optional<KeyMaterial> key, Optional<KeyMaterial> authorities) {}

    private final TlsFiles files;
    private final ReloadingKeyManager own = new ReloadingKeyManager();
    private final ReloadingTrustManager authorities;
    private final SSLContext context;

    // Guarded by this.
    private Contents loaded;
    private String lastError = "";

    /**
     * @param onClientRefused told why, when a client's certificate is refused
     * @throws SettingException if the files cannot be used
     */
    public Tls(TlsFiles files, Consumer<String> onClientRefused) {
        this.files = files;
        this.authorities = new ReloadingTrustManager(onClientRefused, files.checksHostNames());
        this.loaded = load(read());
        try {
            context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[] {own}, new TrustManager[] {authorities}, null);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This JDK has no TLS", e);
        }
        context.getServerSessionContext().setSessionTimeout(RESUMABLE_SECONDS);
        context.getClientSessionContext().setSessionTimeout(RESUMABLE_SECONDS);
    }

    /** Creates the context of a client, which accepts no connections. */
    public Tls(TlsFiles files) {
        this(files, reason -> {});
    }

    /**
     * Reloads the files. While they are unusable, as between the writes of a certificate and its key, the old contents
     * stay in use.
     */
    public synchronized void refresh() {
        try {
            Contents now = read();
            if (!now.equals(loaded)) {
                loaded = load(now);
                LOG.info("Reloaded the TLS files");
            }
            lastError = "";
        } catch (SettingException e) {
            if (!lastError.equals(e.getMessage())) {
                lastError = String.valueOf(e.getMessage());
                LOG.warn("{} What was loaded before stays in use.", lastError);
            }
        }
    }

    public SSLContext forJdk() {
        return context;
    }

    /** The trust manager, for a library that checks a certificate again after the handshake. */
    public X509TrustManager authorities() {
        return authorities;
    }

    public SslContext forGrpcClient() {
        return forNetty(true, ClientAuth.NONE, HTTP_2);
    }

    /** Creates the handler of one connection to a server, for a protocol other than gRPC. */
    public SslHandler newClientHandler(ByteBufAllocator allocator, Address server) {
        SSLEngine engine = forNetty(true, ClientAuth.NONE, ApplicationProtocolConfig.DISABLED)
                .newEngine(allocator, server.host(), server.port());
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        engine.setSSLParameters(parameters);
        return new SslHandler(engine);
    }

    public SslContext forServer(ClientAuth clientAuth, boolean grpc) {
        return forNetty(false, clientAuth, grpc ? HTTP_2 : ApplicationProtocolConfig.DISABLED);
    }

    private SslContext forNetty(boolean client, ClientAuth clientAuth, ApplicationProtocolConfig protocols) {
        return new JdkSslContext(
                context,
                client,
                files.ciphers().isEmpty() ? null : files.ciphers(),
                SupportedCipherSuiteFilter.INSTANCE,
                protocols,
                clientAuth,
                files.versions().toArray(String[]::new),
                false);
    }

    private Contents read() {
        Optional<KeyMaterial> certificate = files.readCertificates();
        return new Contents(certificate, files.readKey().or(() -> certificate), files.readAuthorities());
    }

    /** Loads the authorities first, so that removing one takes effect even if the certificate is unusable. */
    private Contents load(Contents contents) {
        authorities.replace(contents.authorities());
        contents.certificate()
                .ifPresent(
                        certificate -> own.replace(certificate, contents.key().orElseThrow(), files.keyPassword()));
        return contents;
    }
}
