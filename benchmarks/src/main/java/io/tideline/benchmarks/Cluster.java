package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Three brokers on this machine, with client libraries to drive them. */
interface Cluster extends AutoCloseable {
    int BROKERS = 3;
    /** For both systems, so that a deleted topic gives its disk back at once. */
    String DELETE_DELAY_MS = "200";

    /** What an operator does once, before the first start. */
    default void format() throws IOException, InterruptedException {}

    /** Returns once every broker serves. Close it even if this fails. */
    void start() throws IOException, InterruptedException;

    Driver driver(boolean kafkaClient, Map<String, String> producerSettings);

    void createTopic(String name, int partitions, Map<String, String> settings) throws InterruptedException;

    void deleteTopic(String name) throws InterruptedException;

    List<ProcessHandle> brokers();

    /** Everything that the system needs to run: the brokers, and ZooKeeper if it has one. */
    List<ProcessHandle> processes();

    List<Path> logDirectories();

    @Override
    void close();
}
