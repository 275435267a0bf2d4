package io.tideline.testkit.local;

import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.network.Impairment;
import io.tideline.testkit.process.NodeProcess.Home;
import java.io.IOException;

/** Brokers on this machine, numbered from 1, that can be stopped, killed and paused. They are Tideline's or Kafka's. */
public interface BrokerCluster extends AutoCloseable {
    /** Starts the whole cluster. Close it even if this fails. */
    void startAll() throws IOException, InterruptedException;

    /** Starts brokers that are down, all at once, and returns when they listen. */
    void start(int... brokers) throws IOException, InterruptedException;

    /** Sends SIGTERM, and returns the broker's exit code. */
    int stop(int broker) throws InterruptedException;

    /** Sends SIGKILL, and returns when the brokers are gone. */
    void kill(int... brokers) throws InterruptedException;

    /** Sends SIGKILL to every process, so that {@link #close} has nothing to flush. No node may start after it. */
    void killAll();

    /** Sends SIGSTOP. Healing sends SIGCONT. */
    Impairment pause(int broker) throws IOException;

    /** The ports on which the brokers really listen, which no proxy affects. */
    Ports ports();

    /** The addresses for Kafka's clients, with commas between. */
    String bootstrapServers();

    Home home(int broker);

    @Override
    void close() throws IOException;
}
