package io.tideline.testkit.local;

import com.google.common.primitives.Ints;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.cluster.Probes;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.network.Impairment;
import io.tideline.testkit.process.Await;
import io.tideline.testkit.process.NodeProcess;
import io.tideline.testkit.process.NodeProcess.Home;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Three brokers of Apache Kafka, each a child process, to compare Tideline with and to mirror from. */
public final class KafkaCluster implements BrokerCluster {
    /** The number of KRaft controllers of a cluster that runs on ZooKeeper, as Kafka can up to 3.9. */
    public static final int ON_ZOOKEEPER = 0;

    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final int ZOOKEEPER_NODE = 0;

    private final Ports ports = Ports.anyFree(3);
    private final DevDirectory directory;
    private final Path libraries;
    private final List<String> brokerJvmOptions;
    private final int controllers;
    private final Map<String, String> settings;
    private final Map<Integer, NodeProcess> nodes = new HashMap<>();

    /**
     * @param libraries a directory with the jars of a Kafka broker
     * @param controllers how many of the brokers, counted from the first, are controllers too
     * @param settings with {@code sasl.enabled.mechanisms}, each broker also listens with SASL_SSL, at {@link #secureServers}
     */
    public KafkaCluster(
            Path libraries,
            List<String> brokerJvmOptions,
            Path directory,
            int controllers,
            Map<String, String> settings) {
        this.libraries = libraries;
        this.brokerJvmOptions = brokerJvmOptions;
        this.directory = new DevDirectory(directory);
        this.controllers = controllers;
        this.settings = settings;
    }

    /** Formats the storage, as an operator does once. {@link #startAll} does so if nobody has. */
    public void format() throws IOException, InterruptedException {
        byte[] random = new byte[16];
        new SecureRandom().nextBytes(random);
        String clusterId = Base64.getUrlEncoder().withoutPadding().encodeToString(random);
        for (int id : ports.brokerIds()) {
            Home home = home(id);
            writeSettings(home, settingsOf(id));
            NodeProcess tool = java(
                    home,
                    List.of("-XX:TieredStopAtLevel=1"),
                    "kafka.tools.StorageTool",
                    "format",
                    "--cluster-id=" + clusterId,
                    "--config=" + home.settings());
            if (tool.awaitExit(PATIENCE) != 0) {
                throw new CommandFailure("Kafka could not format its storage. " + tool.describeLog());
            }
        }
    }

    @Override
    public void startAll() throws IOException, InterruptedException {
        if (controllers == ON_ZOOKEEPER) {
            startZooKeeper();
        } else if (!Files.exists(home(1).data())) {
            format();
        }
        start(Ints.toArray(ports.brokerIds()));
    }

    private void startZooKeeper() throws IOException, InterruptedException {
        Home home = directory.zooKeeper();
        writeSettings(
                home,
                Map.of(
                        "dataDir", home.data().toString(),
                        "clientPortAddress", ports.zooKeeper().host(),
                        "clientPort", String.valueOf(ports.zooKeeperPort()),
                        "tickTime", "500",
                        "admin.enableServer", "false"));
        String main = "org.apache.zookeeper.server.ZooKeeperServerMain";
        nodes.put(
                ZOOKEEPER_NODE,
                java(home, brokerJvmOptions, main, home.settings().toString()));
        Await.until("ZooKeeper to start", () -> Probes.listens(ports.zooKeeper()));
        for (int id : ports.brokerIds()) {
            writeSettings(home(id), settingsOf(id));
        }
    }

    private static void writeSettings(Home home, Map<String, String> settings) throws IOException {
        Files.createDirectories(home.directory());
        SettingsFile.write(home.settings(), "Written by Tideline's test kit.", settings);
    }

    @Override
    public void start(int... brokers) throws IOException, InterruptedException {
        for (int id : brokers) {
            nodes.put(
                    id,
                    java(
                            home(id),
                            brokerJvmOptions,
                            "kafka.Kafka",
                            home(id).settings().toString()));
        }
        for (int id : brokers) {
            if (!Await.within(PATIENCE, () -> !node(id).isAlive() || Probes.listens(ports.kafka(id)))
                    || !node(id).isAlive()) {
                throw new CommandFailure("Kafka's broker %d could not start. %s".formatted(id, node(id).describeLog()));
            }
        }
    }

    @Override
    public int stop(int broker) throws InterruptedException {
        node(broker).askToStop();
        Await.until("Kafka to stop", () -> !node(broker).isAlive());
        return node(broker).onExit().join();
    }

    @Override
    public void kill(int... brokers) throws InterruptedException {
        for (int id : brokers) {
            node(id).kill();
        }
    }

    @Override
    public void killAll() {
        nodes.values().forEach(NodeProcess::sendKill);
        nodes.values().forEach(node -> node.onExit().join());
    }

    @Override
    public Impairment pause(int broker) throws IOException {
        return node(broker).freeze();
    }

    @Override
    public Ports ports() {
        return ports;
    }

    @Override
    public String bootstrapServers() {
        return ClusterAddresses.of(ports).kafka();
    }

    public String secureServers() {
        return ClusterAddresses.of(ports).http();
    }

    @Override
    public Home home(int broker) {
        return directory.broker(broker);
    }

    /** Kills the brokers, because the last node of a quorum cannot stop in good order. */
    @Override
    public void close() {
        killAll();
    }

    private NodeProcess node(int id) {
        return Objects.requireNonNull(nodes.get(id), "not started");
    }

    /** A controller listens on the port that Tideline would give to gRPC, and SASL_SSL takes that of HTTP. */
    private Map<String, String> settingsOf(int id) {
        boolean controller = id <= controllers;
        boolean secure = settings.containsKey("sasl.enabled.mechanisms");
        Map<String, String> all = new HashMap<>(settings);
        all.put("log.dirs", home(id).data().toString());
        all.put(
                "listeners",
                "PLAINTEXT://" + ports.kafka(id)
                        + (controller ? ",CONTROLLER://" + ports.grpc(id) : "")
                        + (secure ? ",SASL_SSL://" + ports.http(id) : ""));
        if (secure) {
            all.put("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL");
        }
        if (controllers == ON_ZOOKEEPER) {
            all.put("broker.id", String.valueOf(id));
            all.put("zookeeper.connect", ports.zooKeeper().toString());
            return all;
        }
        all.put("node.id", String.valueOf(id));
        all.put("process.roles", controller ? "broker,controller" : "broker");
        all.put("controller.listener.names", "CONTROLLER");
        all.put(
                "controller.quorum.voters",
                IntStream.rangeClosed(1, controllers)
                        .mapToObj(voter -> voter + "@" + ports.grpc(voter))
                        .collect(Collectors.joining(",")));
        return all;
    }

    private NodeProcess java(Home home, List<String> jvmOptions, String... mainAndArguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(jvmOptions);
        command.addAll(List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", libraries + "/*"));
        command.addAll(List.of(mainAndArguments));
        return NodeProcess.start(command, home);
    }
}
