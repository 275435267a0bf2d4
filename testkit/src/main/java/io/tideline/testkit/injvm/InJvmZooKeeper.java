package io.tideline.testkit.injvm;

import com.google.common.net.InetAddresses;
import io.tideline.testkit.cluster.ClusterLinks;
import io.tideline.testkit.cluster.ClusterPlan;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.network.Impairment;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.Optional;
import org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.zookeeper.server.ServerCnxn;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.jspecify.annotations.Nullable;

/** A lone ZooKeeper server in this JVM. It leaves alone what belongs to the whole JVM, such as JMX and JAAS. */
public final class InJvmZooKeeper extends InJvmNode {
    private static final int TICK_MS = 200;
    private static final int MAX_SESSION_TIMEOUT_MS = 120_000;
    private static final int ANY_NUMBER_OF_CONNECTIONS = 0;

    private final ClusterPlan plan;
    private final Optional<ClusterLinks> links;
    private volatile @Nullable ZooKeeperServer serving;

    private InJvmZooKeeper(ClusterPlan plan, Optional<ClusterLinks> links) {
        super(Node.zooKeeper(1));
        this.plan = plan;
        this.links = links;
    }

    /** Returns at once. */
    public static InJvmZooKeeper start(ClusterPlan plan, Optional<ClusterLinks> links) {
        var zooKeeper = new InJvmZooKeeper(plan, links);
        zooKeeper.launch();
        return zooKeeper;
    }

    @Override
    public boolean serves() {
        return serving != null;
    }

    /** Ends a session now, as its timeout would later. */
    public void expire(long session) {
        ZooKeeperServer server = serving;
        if (server != null && server.getZKDatabase().getSessions().contains(session)) {
            server.expire(session);
        }
    }

    /** ZooKeeper is never killed apart from its brokers, so this is the same as a stop. */
    @Override
    public void sendKill() {
        ending.complete(Ending.KILL);
    }

    @Override
    public Impairment freeze() {
        throw new CommandFailure("A ZooKeeper server in this JVM cannot be paused. Cut its links.");
    }

    @Override
    public void thaw() {}

    @Override
    void run() throws IOException, InterruptedException {
        File data =
                Files.createDirectories(plan.homeOf(Node.zooKeeper(1)).data()).toFile();
        var files = new FileTxnSnapLog(data, data);
        ServerCnxnFactory listener = new Listener();
        try {
            listener.configure(
                    new InetSocketAddress(
                            InetAddresses.forString(Ports.HOST), plan.ports().zooKeeperPort()),
                    ANY_NUMBER_OF_CONNECTIONS);
            var server = new Server(files);
            listener.startup(server);
            links.ifPresent(proxies -> proxies.onZooKeeperListening(listener.getLocalPort()));
            serving = server;
            ending.join();
        } finally {
            serving = null;
            listener.shutdown();
            files.close();
        }
    }

    private static final class Server extends ZooKeeperServer {
        Server(FileTxnSnapLog files) {
            super(files, TICK_MS, "");
            setMaxSessionTimeout(MAX_SESSION_TIMEOUT_MS);
            setZKDatabase(new ZKDatabase(files) {
                /** This is the fsync, which {@link UnsyncedDisk} also leaves out. Closing the files writes the rest. */
                @Override
                public void commit() {}

                /** A server that stops would read its log again, of which the end is not written yet. */
                @Override
                public long fastForwardDataBase() {
                    return getDataTreeLastProcessedZxid();
                }
            });
        }

        @Override
        protected void registerJMX() {}

        /** The gauges are static, so they would keep a server after its end, and mix those of several. */
        @Override
        protected void registerMetrics() {}

        @Override
        protected void unregisterMetrics() {}
    }

    private static final class Listener extends NIOServerCnxnFactory {
        /** This would register the connection with JMX. */
        @Override
        public void registerConnection(ServerCnxn connection) {}

        @Override
        protected void configureSaslLogin() {}
    }
}
