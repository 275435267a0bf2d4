package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.testkit.local.KafkaCluster;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartitionInfo;

/** Apache Kafka in KRaft mode, each node both broker and controller, with its default settings. */
final class KafkaTestbed implements Testbed {
    /** The heap and collector settings that Kafka's own start scripts give a broker. */
    private static final List<String> BROKER_JVM = List.of(
            "-Xms1g",
            "-Xmx1g",
            "-XX:+UseG1GC",
            "-XX:MaxGCPauseMillis=20",
            "-XX:InitiatingHeapOccupancyPercent=35",
            "-XX:+ExplicitGCInvokesConcurrent",
            "-XX:MaxInlineLevel=15");

    private static final long LOOK_INTERVAL_MS = 500;

    private static final Map<String, String> SETTINGS = Map.of(
            "auto.create.topics.enable",
            "false",
            "log.initial.task.delay.ms",
            DELETE_DELAY_MS,
            "log.segment.delete.delay.ms",
            DELETE_DELAY_MS);

    private final KafkaCluster cluster;
    private final KafkaAdmin admin;

    KafkaTestbed(Path libraries, Path directory) {
        this.cluster = new KafkaCluster(libraries, BROKER_JVM, directory, BROKERS, SETTINGS);
        this.admin = new KafkaAdmin(cluster.bootstrapServers());
    }

    @Override
    public KafkaCluster cluster() {
        return cluster;
    }

    @Override
    public void start() throws IOException, InterruptedException {
        cluster.startAll();
        Await.until(
                "Kafka to start",
                () -> admin.ask(client -> client.describeCluster().nodes()).size() == BROKERS);
    }

    @Override
    public Driver driver(boolean kafkaClient, Map<String, String> producerSettings) {
        return new KafkaDriver(Map.of("bootstrap.servers", cluster.bootstrapServers()), producerSettings);
    }

    @Override
    public void createTopic(String name, int partitions, Map<String, String> settings) throws InterruptedException {
        admin.createTopic(name, partitions, settings);
        // Kafka answers before its brokers have made the logs, and a client that comes too soon backs off.
        Await.until(
                "Kafka to create " + name,
                () -> logDirectories().stream()
                        .allMatch(logs -> IntStream.range(0, partitions)
                                .allMatch(partition -> Files.exists(logs.resolve(name + "-" + partition)))));
    }

    @Override
    public void deleteTopic(String name) throws InterruptedException {
        admin.ask(client -> client.deleteTopics(List.of(name)).all());
    }

    @Override
    public int controller() throws InterruptedException {
        return admin.ask(client -> client.describeMetadataQuorum().quorumInfo()).leaderId();
    }

    /** Checks twice, since a broker that was away may still answer with old metadata. */
    @Override
    public boolean isInSync(String topic) throws InterruptedException {
        for (int look = 0; look < 2; look++) {
            Thread.sleep(LOOK_INTERVAL_MS);
            List<TopicPartitionInfo> partitions = admin.partitionsOf(topic);
            if (partitions.isEmpty()
                    || partitions.stream().anyMatch(partition -> partition.isr().size() < BROKERS)) {
                return false;
            }
        }
        return true;
    }
}
