package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.testkit.local.BrokerCluster;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.NodeProcess.Home;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A cluster of either system, with the clients and the queries that a measurement needs. */
interface Testbed extends AutoCloseable {
    int BROKERS = 3;
    /** For both systems, so that a deleted topic gives its disk back at once. */
    String DELETE_DELAY_MS = "200";

    BrokerCluster cluster();

    /** Returns once every broker serves. Close it even if this fails. */
    void start() throws IOException, InterruptedException;

    Driver driver(boolean kafkaClient, Map<String, String> producerSettings);

    void createTopic(String name, int partitions, Map<String, String> settings) throws InterruptedException;

    void deleteTopic(String name) throws InterruptedException;

    int controller() throws InterruptedException;

    /** Whether every replica of the topic is in sync. */
    boolean isInSync(String topic) throws InterruptedException;

    /** Present if the system is Tideline, which has clients of its own, and links that can be cut. */
    default Optional<LocalCluster> tideline() {
        return cluster() instanceof LocalCluster tideline ? Optional.of(tideline) : Optional.empty();
    }

    /** Present if the system can count its elections. */
    default Optional<ClusterChangeCounts> changeCounts() {
        return tideline().map(cluster -> ClusterChangeCounts.of(cluster.ports().zooKeeper()));
    }

    default void restart(int broker) throws IOException, InterruptedException {
        cluster().start(broker);
    }

    /** Called after a broker was frozen or cut off, and that has been repaired. */
    default void readmit(int broker) throws IOException, InterruptedException {}

    default List<ProcessHandle> brokers() {
        return homes().map(ResourceUsage::processOf).toList();
    }

    /** Returns all of the system's processes: the brokers, and ZooKeeper if it has one. */
    default List<ProcessHandle> processes() {
        Stream<Home> zooKeeper =
                tideline().map(cluster -> cluster.plan().directory().zooKeeper()).stream();
        return Stream.concat(homes(), zooKeeper).map(ResourceUsage::processOf).toList();
    }

    default List<Path> logDirectories() {
        return homes().map(Home::data).toList();
    }

    /** The data is thrown away, so nothing needs flushing. */
    @Override
    default void close() throws IOException {
        cluster().killAll();
        cluster().close();
    }

    private Stream<Home> homes() {
        return cluster().ports().brokerIds().stream().map(cluster()::home);
    }
}
