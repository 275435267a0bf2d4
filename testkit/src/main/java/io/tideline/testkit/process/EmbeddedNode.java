package io.tideline.testkit.process;

import io.tideline.model.Address;
import io.tideline.server.BrokerServer;
import io.tideline.settings.Settings;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.NodeProcess.Home;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.slf4j.LoggerFactory;

/** A broker or a lone ZooKeeper server in this JVM. */
public final class EmbeddedNode implements RunningNode {
    private static final int TICK_MS = 200;
    private static final int MAX_SESSION_TIMEOUT_MS = 120_000;

    private interface Termination {
        void await() throws IOException, InterruptedException;
    }

    private final Runnable stop;
    private final CompletableFuture<Integer> exit = new CompletableFuture<>();

    private EmbeddedNode(Runnable stop, Termination termination) {
        this.stop = stop;
        new Thread(() -> exit.complete(exitCodeAfter(termination)), "embedded-node").start();
    }

    public static EmbeddedNode startBroker(Settings settings) throws IOException {
        BrokerServer broker = BrokerServer.start(settings);
        return new EmbeddedNode(broker::close, broker::awaitStop);
    }

    public static EmbeddedNode startZooKeeper(Home home, Address address) throws IOException, InterruptedException {
        var data = Files.createDirectories(home.data()).toFile();
        var server = new ZooKeeperServer(data, data, TICK_MS);
        server.setMaxSessionTimeout(MAX_SESSION_TIMEOUT_MS);
        var listener = ServerCnxnFactory.createFactory(new InetSocketAddress(address.host(), address.port()), 0);
        listener.startup(server);
        var stopped = new CountDownLatch(1);
        return new EmbeddedNode(
                () -> {
                    listener.shutdown();
                    stopped.countDown();
                },
                () -> {
                    stopped.await();
                    server.getTxnLogFactory().close();
                });
    }

    @Override
    public CompletableFuture<Integer> onExit() {
        return exit.copy();
    }

    @Override
    public boolean isAlive() {
        return !exit.isDone();
    }

    @Override
    public void askToStop() {
        new Thread(stop, "embedded-node-stop").start();
    }

    @Override
    public int awaitExit(Duration patience) throws InterruptedException {
        if (!Await.within(patience, exit::isDone)) {
            throw new CommandFailure("A node in this JVM does not stop. " + describeLog());
        }
        return exit.join();
    }

    @Override
    public String describeLog() {
        return "Its log is this JVM's.";
    }

    @Override
    public NodeProcess process() {
        throw new CommandFailure("A node in this JVM cannot be killed or paused. Run the cluster as processes.");
    }

    private static int exitCodeAfter(Termination termination) {
        try {
            termination.await();
            return 0;
        } catch (IOException | InterruptedException | RuntimeException e) {
            LoggerFactory.getLogger(EmbeddedNode.class).error("A node in this JVM failed.", e);
            return 1;
        }
    }
}
