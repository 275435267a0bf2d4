package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.model.Address;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Freeze;
import io.tideline.testkit.process.NodeProcess.Home;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;

/** Apache Kafka in KRaft mode, each node both broker and controller, with its default settings. */
final class KafkaCluster implements Cluster, Testbed {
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

    private final Path libraries;
    private final Path directory;
    private final Ports ports = Ports.anyFree(BROKERS);
    private final String bootstrap = ClusterAddresses.of(ports).kafka();
    private final KafkaAdmin admin = new KafkaAdmin(bootstrap);
    private final Map<Integer, Process> nodes = new TreeMap<>();

    KafkaCluster(Path libraries, Path directory) {
        this.libraries = libraries;
        this.directory = directory;
    }

    @Override
    public void format() throws IOException, InterruptedException {
        String clusterId = Uuid.randomUuid().toString();
        for (int id : ports.brokerIds()) {
            format(id, clusterId);
        }
    }

    @Override
    public void start() throws IOException, InterruptedException {
        if (!Files.exists(home(1).data())) {
            format();
        }
        for (int id : ports.brokerIds()) {
            launch(id);
        }
        Waiting.until(
                "Kafka to start",
                () -> admin.ask(client -> client.describeCluster().nodes()).size() == BROKERS);
    }

    @Override
    public Driver driver(boolean kafkaClient, Map<String, String> producerSettings) {
        return new KafkaDriver(bootstrap, producerSettings);
    }

    @Override
    public void createTopic(String name, int partitions, Map<String, String> settings) throws InterruptedException {
        admin.createTopic(name, partitions, settings);
        // Kafka answers before its brokers have made the logs, and a client that comes too soon backs off.
        Waiting.until(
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
    public List<ProcessHandle> brokers() {
        return nodes.values().stream().map(Process::toHandle).toList();
    }

    @Override
    public List<ProcessHandle> processes() {
        return brokers();
    }

    @Override
    public List<Path> logDirectories() {
        return ports.brokerIds().stream().map(id -> home(id).data()).toList();
    }

    @Override
    public String kafkaAddresses() {
        return bootstrap;
    }

    @Override
    public int controller() throws InterruptedException {
        return admin.ask(client -> client.describeMetadataQuorum().quorumInfo()).leaderId();
    }

    @Override
    public void kill(int broker) throws InterruptedException {
        node(broker).destroyForcibly().waitFor();
    }

    @Override
    public void stop(int broker) throws InterruptedException {
        node(broker).destroy();
        Waiting.until("Kafka to stop", () -> !node(broker).isAlive());
    }

    @Override
    public Repair freeze(int broker) throws IOException {
        return Freeze.of(node(broker).pid())::end;
    }

    @Override
    public void restart(int broker) throws IOException {
        launch(broker);
    }

    /** It must hold twice over, since a broker that was away may still have the view from before. */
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

    /** The data is thrown away, and the last node of a quorum cannot stop in good order. */
    @Override
    public void close() {
        nodes.values().forEach(node -> node.destroyForcibly().onExit().join());
    }

    private void launch(int id) throws IOException {
        nodes.put(id, java(id, BROKER_JVM, "kafka.Kafka", home(id).settings().toString()));
    }

    private Process node(int id) {
        return Objects.requireNonNull(nodes.get(id));
    }

    private void format(int id, String clusterId) throws IOException, InterruptedException {
        Home home = home(id);
        Files.createDirectories(home.directory());
        SettingsFile.write(home.settings(), "Written by benchmarks/run.", settingsOf(id));
        String[] tool = {"kafka.tools.StorageTool", "format", "--cluster-id=" + clusterId, "--config=" + home.settings()
        };
        if (java(id, List.of("-XX:TieredStopAtLevel=1"), tool).waitFor() != 0) {
            throw new CommandFailure("Kafka could not format its storage. See " + home.log() + ".");
        }
    }

    private Map<String, String> settingsOf(int id) {
        String voters = ports.brokerIds().stream()
                .map(voter -> voter + "@" + controller(voter))
                .collect(Collectors.joining(","));
        return Map.of(
                "process.roles",
                "broker,controller",
                "node.id",
                String.valueOf(id),
                "controller.quorum.voters",
                voters,
                "controller.listener.names",
                "CONTROLLER",
                "listeners",
                "PLAINTEXT://" + ports.kafka(id) + ",CONTROLLER://" + controller(id),
                "log.dirs",
                home(id).data().toString(),
                "auto.create.topics.enable",
                "false",
                "log.initial.task.delay.ms",
                DELETE_DELAY_MS,
                "log.segment.delete.delay.ms",
                DELETE_DELAY_MS);
    }

    /** Kafka has no other use for the port that Tideline would give to gRPC. */
    private Address controller(int id) {
        return ports.grpc(id);
    }

    private Process java(int id, List<String> jvmOptions, String... mainAndArguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(jvmOptions);
        command.addAll(List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", libraries + "/*"));
        command.addAll(List.of(mainAndArguments));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(home(id).log().toFile()))
                .start();
    }

    private Home home(int id) {
        return new Home(directory.resolve("broker-" + id));
    }
}
