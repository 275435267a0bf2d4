package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tideline.server.BrokerServer;
import io.tideline.server.BrokerSettings;
import io.tideline.server.topic.InternalTopic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** Real brokers and a real ZooKeeper in this JVM. Each broker has the listeners PLAINTEXT and OUTSIDE. */
final class TestCluster implements AutoCloseable {
    private final ServerCnxnFactory zooKeeper;
    private final Map<Integer, Map<String, String>> settings = new TreeMap<>();
    private final Map<Integer, Integer> ports = new HashMap<>();
    private final Map<Integer, Integer> outsidePorts = new HashMap<>();
    private final Map<Integer, Integer> grpcPorts = new HashMap<>();
    private final Map<Integer, Integer> httpPorts = new HashMap<>();
    private final Map<Integer, BrokerServer> running = new TreeMap<>();

    private TestCluster(ServerCnxnFactory zooKeeper) {
        this.zooKeeper = zooKeeper;
    }

    static TestCluster start(Path dir, int brokers, Map<String, String> overrides) throws Exception {
        var data = Files.createDirectories(dir.resolve("zookeeper")).toFile();
        var zooKeeper = ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        zooKeeper.startup(new ZooKeeperServer(data, data, 2_000));
        TestCluster cluster = new TestCluster(zooKeeper);
        for (int id = 1; id <= brokers; id++) {
            List<Integer> free = freePorts(4);
            cluster.grpcPorts.put(id, free.get(0));
            cluster.httpPorts.put(id, free.get(3));
            cluster.ports.put(id, free.get(1));
            cluster.outsidePorts.put(id, free.get(2));
            Map<String, String> settings = new HashMap<>(Map.of(
                    "broker.id",
                    "" + id,
                    "log.dirs",
                    dir.resolve("broker-" + id).toString(),
                    "zookeeper.connect",
                    "127.0.0.1:" + zooKeeper.getLocalPort(),
                    "zookeeper.session.timeout.ms",
                    "30000",
                    "listeners",
                    "GRPC://127.0.0.1:%d,PLAINTEXT://127.0.0.1:%d,OUTSIDE://127.0.0.1:%d,HTTP://127.0.0.1:%d"
                            .formatted(free.get(0), free.get(1), free.get(2), free.get(3)),
                    "advertised.listeners",
                    "OUTSIDE://localhost:" + free.get(2),
                    "default.replication.factor",
                    "" + brokers,
                    "auto.leader.rebalance.enable",
                    "false",
                    "num.network.threads",
                    "2"));
            settings.put("offsets.topic.num.partitions", "1");
            settings.put("transaction.state.log.num.partitions", "1");
            settings.put("group.initial.rebalance.delay.ms", "0");
            for (InternalTopic topic : InternalTopic.values()) {
                settings.put(topic.replicationFactor().name(), "" + brokers);
            }
            settings.putAll(overrides);
            cluster.settings.put(id, settings);
            cluster.start(id);
        }
        return cluster;
    }

    /** Returns once every running broker knows of it. */
    void start(int id) throws IOException {
        running.put(id, BrokerServer.start(BrokerSettings.SET.parse(settings.get(id))));
        until(() -> running.keySet().stream()
                .allMatch(broker -> metadata(broker).brokers().size() == running.size()));
    }

    void stop(int id) {
        running.remove(id).close();
    }

    int port(int broker) {
        return ports.get(broker);
    }

    int grpcPort(int broker) {
        return grpcPorts.get(broker);
    }

    int httpPort(int broker) {
        return httpPorts.get(broker);
    }

    int outsidePort(int broker) {
        return outsidePorts.get(broker);
    }

    /** For a cluster of one. */
    void awaitCoordinators() {
        try (Wire wire = connect(1)) {
            await().pollInSameThread().untilAsserted(() -> {
                wire.call(new FindCoordinatorRequestData().setKey("any"), 0);
                OffsetFetchResponseData fetched = wire.call(GroupSamples.fetch(7, "any"), 7);
                assertThat(fetched.errorCode()).isZero();
                wire.call(new FindCoordinatorRequestData().setKeyType((byte) 1).setKey(TransactionSamples.ID), 1);
                InitProducerIdResponseData granted = wire.call(TransactionSamples.init(), 5);
                assertThat(granted.errorCode()).isZero();
            });
        }
    }

    Wire connect(int broker) {
        return new Wire(port(broker));
    }

    Map<String, Object> clientSettings() {
        return new HashMap<>(Map.of("bootstrap.servers", "127.0.0.1:" + port(1)));
    }

    Admin admin() {
        return Admin.create(clientSettings());
    }

    MetadataResponseData metadata(int broker) {
        try (Wire wire = connect(broker)) {
            return wire.call(new MetadataRequestData().setTopics(null), 13);
        }
    }

    /** Returns once each partition's leader takes requests. */
    Uuid awaitTopic(String name) {
        int any = running.keySet().iterator().next();
        until(() -> running.keySet().stream()
                        .allMatch(broker -> metadata(broker).topics().find(name) != null)
                && metadata(any).topics().find(name).partitions().stream()
                        .allMatch(partition -> leads(partition.leaderId(), name, partition.partitionIndex())));
        return metadata(any).topics().find(name).topicId();
    }

    static void until(java.util.concurrent.Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(60))
                .ignoreException(UncheckedIOException.class)
                .until(condition);
    }

    @Override
    public void close() {
        running.values().parallelStream().forEach(BrokerServer::close);
        zooKeeper.shutdown();
    }

    private boolean leads(int broker, String topic, int partition) {
        if (!running.containsKey(broker)) {
            return false;
        }
        var request = new ListOffsetsRequestData()
                .setTopics(List.of(new ListOffsetsTopic()
                        .setName(topic)
                        .setPartitions(List.of(new ListOffsetsPartition()
                                .setPartitionIndex(partition)
                                .setTimestamp(-2)))));
        try (Wire wire = connect(broker)) {
            ListOffsetsResponseData response = wire.call(request, 11);
            return response.topics().get(0).partitions().get(0).errorCode() == 0;
        }
    }

    private static List<Integer> freePorts(int count) throws IOException {
        if (count == 0) {
            return new ArrayList<>();
        }
        try (ServerSocket held = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            List<Integer> ports = freePorts(count - 1);
            ports.add(held.getLocalPort());
            return ports;
        }
    }
}
