package io.tideline.coordinator.cluster.store;

import io.tideline.security.Tls;
import java.util.Objects;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.apache.zookeeper.ClientCnxnSocketNetty;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ClientX509Util;
import org.jspecify.annotations.Nullable;

/**
 * The TLS context for ZooKeeper's client, whose own takes no separate key file and only one form of key. The client
 * makes an instance from the class's name for each connection, so a process has one set of files.
 */
public final class ZooKeeperClientTls implements Supplier<SSLContext> {
    private static volatile @Nullable Tls ofProcess;

    static void install(Tls tls, ZKClientConfig config) {
        ofProcess = tls;
        config.setProperty(ZKClientConfig.SECURE_CLIENT, "true");
        config.setProperty(ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, ClientCnxnSocketNetty.class.getName());
        try (var names = new ClientX509Util()) {
            config.setProperty(names.getSslContextSupplierClassProperty(), ZooKeeperClientTls.class.getName());
        }
    }

    @Override
    public SSLContext get() {
        Tls tls = Objects.requireNonNull(ofProcess);
        tls.refresh();
        return tls.forJdk();
    }
}
