package io.tideline.benchmarks;

import io.tideline.testkit.cluster.ProxiedCluster;
import java.io.IOException;
import java.util.Optional;

/** Three brokers, numbered from 1, that a measurement may kill, stop and freeze. */
interface Testbed extends AutoCloseable {
    /** Ends a fault. */
    interface Repair {
        void run() throws IOException, InterruptedException;
    }

    /** Returns once every broker serves. Close it even if this fails. */
    void start() throws IOException, InterruptedException;

    String kafkaAddresses();

    /** Present if Tideline's own clients can use it. */
    default Optional<String> grpcAddresses() {
        return Optional.empty();
    }

    /** Present if its links can be cut. */
    default Optional<ProxiedCluster> proxies() {
        return Optional.empty();
    }

    /** Present if it can count its elections. */
    default Optional<Census> census() throws InterruptedException {
        return Optional.empty();
    }

    int controller() throws InterruptedException;

    /** SIGKILL. */
    void kill(int broker) throws InterruptedException;

    /** SIGTERM. Returns when the process has ended. */
    void stop(int broker) throws InterruptedException;

    /** SIGSTOP. */
    Repair freeze(int broker) throws IOException;

    void restart(int broker) throws IOException, InterruptedException;

    /** Called after a broker was frozen or cut off, and that has been repaired. */
    default void readmit(int broker) throws IOException, InterruptedException {}

    /** Whether every replica of the topic is in sync. */
    boolean isInSync(String topic) throws InterruptedException;

    @Override
    void close() throws IOException;
}
