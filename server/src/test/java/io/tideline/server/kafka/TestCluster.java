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
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** Real brokers and a real ZooKeeper in this JVM. Each broker has the listeners PLAINTEXT and OUTSIDE. */
final class TestCluster implements AutoCloseable {
    record Ports(int grpc, int kafka, int outside, int http) {}

    private final ServerCnxnFactory zooKeeper;
    private final Map<Integer, Map<String, String>> settings = new TreeMap<>();
    private final Map<Integer, Ports> ports = new HashMap<>();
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
            cluster.ports.put(id, new Ports(free.get(0), free.get(1), free.get(2), free.get(3)));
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

    Ports ports(int broker) {
        return ports.get(broker);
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
                TransactionSamples.producerId = granted.producerId();
            });
        }
    }

    Wire connect(int broker) {
        return new Wire(ports(broker).kafka());
    }

    Map<String, Object> clientSettings() {
        return new HashMap<>(Map.of("bootstrap.servers", "127.0.0.1:" + ports(1).kafka()));
    }

    Admin admin() {
        return Admin.create(clientSettings());
    }

    MetadataResponseData metadata(int broker) {
        try (Wire wire = connect(broker)) {
            return wire.call(new MetadataRequestData().setTopics(null), 13);
        }
    }

    /** What a broker says of a topic, or null if it knows none of that name. */
    MetadataResponseTopic topic(int broker, String name) {
        return metadata(broker).topics().find(name);
    }

    /** Returns once each partition's leader takes requests. */
    Uuid awaitTopic(String name) {
        int any = running.keySet().iterator().next();
        until(() -> running.keySet().stream().allMatch(broker -> topic(broker, name) != null)
                && topic(any, name).partitions().stream()
                        .allMatch(partition -> leads(partition.leaderId(), name, partition.partitionIndex())));
        return topic(any, name).topicId();
    }

    static void until(Callable<Boolean> condition) {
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
        var request = new Requests(topic, Uuid.ZERO_UUID).listOffsets(-2);
        request.topics().get(0).partitions().get(0).setPartitionIndex(partition);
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

    static ConfigEntry describe(Admin admin, ConfigResource resource, String name) throws Exception {
        var options = new DescribeConfigsOptions().includeSynonyms(true);
        return admin.describeConfigs(List.of(resource), options)
                .all()
                .get()
                .get(resource)
                .get(name);
    }
}
