package io.tideline.cli.node;

import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.console.Signal;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.process.DirectoryLock;
import io.tideline.testkit.process.Lifeline;
import io.tideline.testkit.process.SettingsFile;
import io.tideline.testkit.zookeeper.ZooKeeperServerTls;
import io.tideline.testkit.zookeeper.ZooKeeperSettings;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.server.DatadirCleanupManager;
import org.apache.zookeeper.server.ServerConfig;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.apache.zookeeper.server.admin.AdminServer.AdminServerException;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig.ConfigException;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "zookeeper", description = "Runs one ZooKeeper server, alone or as a member of an ensemble.")
public final class ZooKeeperCommand implements Callable<Integer> {
    private static final long BROKERS_FIRST_MS = 3_000;

    private final Console console;
    private final GlobalOptions options;

    @Parameters(paramLabel = "FILE", description = "ZooKeeper's settings, as in zoo.cfg. Only dataDir is required.")
    private Path file = Path.of("");

    public ZooKeeperCommand(Console console, GlobalOptions options) {
        this.console = console;
        this.options = options;
    }

    @Override
    public Integer call() throws IOException, AdminServerException {
        var settings =
                ZooKeeperSettings.parse(options.settingsOver(SettingsFile.read(file), ZooKeeperSettings.SET, console));
        Lifeline.watch(console.in());
        exitOnSignals();
        DirectoryLock lock = DirectoryLock.tryAcquire(settings.dataDir())
                .orElseThrow(() -> new CommandFailure("Another ZooKeeper server is using %s. Give each its own dataDir."
                        .formatted(settings.dataDir())));
        try (lock) {
            establishIdentity(settings);
            serve(configure(settings));
        }
        throw new CommandFailure("ZooKeeper stopped by itself. Its log, above, says why.");
    }

    /** ZooKeeper syncs each change before it answers, so there is nothing to finish first. */
    private static void exitOnSignals() {
        // Ctrl-C reaches the parent's whole process group at once, and the brokers need ZooKeeper to stop in good
        // order.
        long delayMs = Lifeline.isAttached() ? BROKERS_FIRST_MS : 0;
        Signal.onAny(() -> CompletableFuture.delayedExecutor(delayMs, TimeUnit.MILLISECONDS)
                .execute(() -> System.exit(0)));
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

    private QuorumPeerConfig configure(ZooKeeperSettings settings) throws IOException {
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
        LoggerFactory.getLogger(ZooKeeperCommand.class)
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
