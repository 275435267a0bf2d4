package io.tideline.testkit.zookeeper;

import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.DirectoryLock;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Properties;
import org.apache.zookeeper.server.DatadirCleanupManager;
import org.apache.zookeeper.server.ServerConfig;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.apache.zookeeper.server.admin.AdminServer.AdminServerException;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig.ConfigException;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.slf4j.LoggerFactory;

/** The ZooKeeper server of this process, alone or as a member of an ensemble. */
public final class ZooKeeperNode {
    private ZooKeeperNode() {}

    /** Serves until the process ends. Messages name {@code file} as the source of the settings. */
    public static void run(ZooKeeperSettings settings, Path file) throws IOException, AdminServerException {
        DirectoryLock lock = DirectoryLock.tryAcquire(settings.dataDir())
                .orElseThrow(() -> new CommandFailure("Another ZooKeeper server is using %s. Give each its own dataDir."
                        .formatted(settings.dataDir())));
        try (lock) {
            establishIdentity(settings);
            serve(configure(settings, file));
        }
        throw new CommandFailure("ZooKeeper stopped by itself. Its log, above, says why.");
    }

    private static void establishIdentity(ZooKeeperSettings settings) throws IOException {
        if (settings.members().isEmpty()) {
            return;
        }
        Path idFile = settings.dataDir().resolve("myid");
        boolean known = Files.exists(idFile);
        String id = settings.myId().map(String::valueOf).orElse(null);
        if (known) {
            String stored = Files.readString(idFile).strip();
            if (id != null && !id.equals(stored)) {
                throw new CommandFailure("%s holds the data of member %s, but myid is %s. Correct myid or dataDir."
                        .formatted(settings.dataDir(), stored, id));
            }
            id = stored;
        }
        if (id == null || !settings.members().containsKey("server." + id)) {
            throw new CommandFailure("Set myid to the N of this member's server.N line.");
        }
        if (!known) {
            Files.writeString(idFile, id + "\n");
        }
    }

    private static QuorumPeerConfig configure(ZooKeeperSettings settings, Path file) throws IOException {
        Properties properties = settings.toProperties();
        ZooKeeperServerTls.install(settings, properties);
        var config = new QuorumPeerConfig();
        try {
            config.parseProperties(properties);
        } catch (ConfigException | IllegalArgumentException e) {
            throw new CommandFailure("ZooKeeper cannot use %s: %s".formatted(file, e.getMessage()), e);
        }
        return config;
    }

    private static void serve(QuorumPeerConfig config) throws IOException, AdminServerException {
        // Both the purger and the server create these if they are missing, and the loser of that race fails.
        Files.createDirectories(config.getDataDir().toPath().resolve("version-2"));
        Files.createDirectories(config.getDataLogDir().toPath().resolve("version-2"));
        new DatadirCleanupManager(
                        config.getDataDir(),
                        config.getDataLogDir(),
                        config.getSnapRetainCount(),
                        config.getPurgeInterval())
                .start();
        InetSocketAddress port =
                Objects.requireNonNullElseGet(config.getSecureClientPortAddress(), config::getClientPortAddress);
        String address = port.getHostString() + ":" + port.getPort();
        LoggerFactory.getLogger(ZooKeeperNode.class)
                .info("Starting ZooKeeper on {}, with its data in {}.", address, config.getDataDir());
        try {
            if (config.isDistributed()) {
                new QuorumPeerMain().runFromConfig(config);
            } else {
                var standalone = new ServerConfig();
                standalone.readFrom(config);
                new ZooKeeperServerMain().runFromConfig(standalone);
            }
        } catch (BindException e) {
            throw new CommandFailure(
                    "ZooKeeper cannot listen on %s: %s. Free that address, or change clientPort or clientPortAddress."
                            .formatted(address, e.getMessage()),
                    e);
        }
    }
}
