package io.tideline.testkit.zookeeper;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.tideline.security.Tls;
import io.tideline.security.TlsFiles;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.apache.zookeeper.server.NettyServerCnxnFactory;
import org.apache.zookeeper.server.auth.X509AuthenticationProvider;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The TLS of this process's ZooKeeper server, which is the same as a broker's. ZooKeeper's own takes no separate key
 * file, and finds a bad file only when someone connects. ZooKeeper makes the nested classes from their names, so what
 * they hand out is static.
 */
public final class ZooKeeperServerTls {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperServerTls.class);
    private static final long REFRESH_EVERY_S = 1;

    private static volatile @Nullable Tls forClients;
    private static volatile @Nullable Tls forMembers;

    private ZooKeeperServerTls() {}

    public static final class ClientPort implements Supplier<SSLContext> {
        @Override
        public SSLContext get() {
            return Objects.requireNonNull(forClients).forJdk();
        }
    }

    public static final class QuorumPorts implements Supplier<SSLContext> {
        @Override
        public SSLContext get() {
            return Objects.requireNonNull(forMembers).forJdk();
        }
    }

    /** ZooKeeper checks a client's certificate a second time, and by itself would keep the authorities that it began with. */
    public static final class ClientCheck extends X509AuthenticationProvider {
        public ClientCheck() {
            super(Objects.requireNonNull(forClients).authorities(), null);
        }
    }

    /**
     * Loads the files, and adds to ZooKeeper's properties what makes it use them.
     *
     * @throws SettingException if the files cannot be used
     */
    static void install(ZooKeeperSettings settings, Properties properties) {
        settings.clientPortFiles().ifPresent(files -> {
            forClients = keptFresh(files);
            properties.put("serverCnxnFactory", NettyServerCnxnFactory.class.getName());
            properties.put("ssl.context.supplier.class", ClientPort.class.getName());
            properties.put("authProvider.x509", ClientCheck.class.getName());
        });
        settings.quorumFiles().ifPresent(files -> {
            forMembers = keptFresh(files);
            properties.put("ssl.quorum.context.supplier.class", QuorumPorts.class.getName());
        });
    }

    @SuppressWarnings(
            "FutureReturnValueIgnored") // It runs as long as the process, and a refresh logs its own failures.
    private static Tls keptFresh(TlsFiles files) {
        Tls tls = new Tls(files, reason -> LOG.warn("Refused a connection: {}.", reason));
        Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("tls-files", true))
                .scheduleWithFixedDelay(tls::refresh, REFRESH_EVERY_S, REFRESH_EVERY_S, TimeUnit.SECONDS);
        return tls;
    }
}
