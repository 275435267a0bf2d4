package io.tideline.testkit.process;

import io.tideline.testkit.network.Impairment;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A broker or a ZooKeeper server that has been started, in a process of its own or in this JVM. */
public interface RunningNode {
    /** Completes with the exit code. */
    CompletableFuture<Integer> onExit();

    boolean isAlive();

    /** Begins an orderly stop, and returns. */
    void askToStop();

    /** Waits for the node to end, for no longer than {@code patience}. Returns its exit code. */
    int awaitExit(Duration patience) throws InterruptedException;

    /** Says where the node's log is, and how it ends. */
    String describeLog() throws IOException;

    /** Begins an end that hands nothing over and flushes nothing, and returns. Nobody hears from the node again. */
    void sendKill();

    /** Stops the node from running, and leaves its connections open, until the result is healed. */
    Impairment freeze() throws IOException;

    /** Ends a {@link #freeze}, if there is one. */
    void thaw();
}
