package io.tideline.testkit.injvm;

import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Await;
import io.tideline.testkit.process.RunningNode;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of a node in this JVM. A thread of its own starts and ends it, so nodes do both in parallel, and interrupting
 * a caller never leaves one half done.
 */
public abstract sealed class InJvmNode implements RunningNode permits InJvmBroker, InJvmZooKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(InJvmNode.class);

    enum Ending {
        STOP,
        KILL
    }

    final CompletableFuture<Ending> ending = new CompletableFuture<>();

    private final Node node;
    private final CompletableFuture<Integer> exit = new CompletableFuture<>();
    private volatile String failure = "";

    InJvmNode(Node node) {
        this.node = node;
    }

    public abstract boolean serves();

    /** Starts the node, waits for {@link #ending}, and returns when the node has left nothing behind. */
    abstract void run() throws IOException, InterruptedException;

    final void launch() {
        var thread = new Thread(
                () -> exit.complete(runToExit()),
                (node.isBroker() ? "tideline-broker-" : "tideline-zookeeper-") + node.id());
        // The node's other threads inherit these two.
        thread.setDaemon(true);
        thread.setContextClassLoader(InJvmNode.class.getClassLoader());
        thread.start();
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
        thaw();
        ending.complete(Ending.STOP);
    }

    @Override
    public int awaitExit(Duration patience) throws InterruptedException {
        if (!Await.within(patience, exit::isDone)) {
            throw new CommandFailure("%s has not ended after %d seconds.".formatted(node, patience.toSeconds()));
        }
        return exit.join();
    }

    @Override
    public String describeLog() {
        return failure.isEmpty() ? "Its log is this JVM's." : failure;
    }

    private int runToExit() {
        try {
            ZooKeeperSideEffects.undo();
            run();
            return 0;
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            LOG.error("{} failed", node, e);
            failure = e instanceof Error || e.getMessage() == null ? e.toString() : e.getMessage();
            return 1;
        }
    }
}
