package io.tideline.it.kafka.differential;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.STATIC_BROKER_CONFIG;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import io.tideline.it.fixture.Command;
import io.tideline.it.kafka.Programs;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.Ports;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Starts Kafka and Tideline from the same {@code server.properties}, and compares what clients then see. */
@Tag("full")
class SameFileTest {
    private static final String FILE = "server.properties";

    /** Kafka calls a time in hours a default, and copies {@code min.insync.replicas} into the cluster's live settings. */
    private static final Set<String> OTHER_SOURCE_ON_KAFKA =
            Set.of("retention.ms", "segment.ms", "segment.jitter.ms", "min.insync.replicas");

    @TempDir
    private Path directory;

    @Test
    void oneFileGivesClientsTheSameBroker() throws Exception {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        var newKey = new ProcessBuilder(keytool, "-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost");
        newKey.command().addAll(List.of("-storetype", "JKS", "-keystore", "broker.jks"));
        newKey.command().addAll(List.of("-storepass", "store-secret", "-keypass", "store-secret"));
        Command.start(newKey.directory(directory.toFile())).succeeds();
        var data = Files.createDirectories(directory.resolve("zookeeper")).toFile();
        var zooKeeper = ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        zooKeeper.startup(new ZooKeeperServer(data, data, 2_000));
        try {
            Ports ports = Ports.anyFree(4);
            Path kafkaHome = home("kafka", ports, zooKeeper.getLocalPort());
            Command.start(Programs.kafka(
                            kafkaHome, "kafka.tools.StorageTool", "format", "-t=" + Uuid.randomUuid(), "-c", FILE))
                    .succeeds();
            Map<String, Object> onKafka = observe(Programs.kafka(kafkaHome, "kafka.Kafka", FILE), ports);
            Map<String, Object> onTideline =
                    observe(Command.builder(home("tideline", ports, zooKeeper.getLocalPort()), "server", FILE), ports);

            assertThat(onKafka).containsEntry("a write with a login", "ok").containsEntry("a write over TLS", "ok");
            OTHER_SOURCE_ON_KAFKA.forEach(name -> assertThat(onKafka.put("source of " + name, STATIC_BROKER_CONFIG))
                    .isNotEqualTo(STATIC_BROKER_CONFIG));
            assertThat(Maps.difference(onKafka, onTideline)).hasToString("equal");
        } finally {
            zooKeeper.shutdown();
        }
    }

    private Path home(String name, Ports ports, int zooKeeperPort) throws Exception {
        Path home = Files.createDirectories(directory.resolve(name));
        Files.writeString(
                home.resolve(FILE),
                Files.readString(Programs.source("differential/" + FILE))
                        .replace("$INNER", "" + ports.kafka(1).port())
                        .replace("$LOGIN", "" + ports.kafka(2).port())
                        .replace("$TLS", "" + ports.kafka(3).port())
                        .replace("$CONTROLLER", "" + ports.kafka(4).port())
                        .replace("$ZOOKEEPER", "" + zooKeeperPort));
        return home;
    }

    private Map<String, Object> observe(ProcessBuilder broker, Ports ports) throws Exception {
        Map<String, Object> seen = new TreeMap<>();
        Map<String, Object> tls = Map.of(
                "bootstrap.servers",
                ports.kafka(3).toString(),
                "security.protocol",
                "SSL",
                "ssl.endpoint.identification.algorithm",
                "",
                "ssl.truststore.location",
                directory.resolve("broker.jks").toString(),
                "ssl.truststore.password",
                "store-secret");
        Map<String, Object> shop = login(ports, "shop-secret");
        try (Command running = Command.start(broker);
                Admin admin = Admin.create(tls)) {
            Eventually.check(() -> assertThat(admin.describeCluster().nodes())
                    .as(running.errors())
                    .succeedsWithin(5, SECONDS));
            Node node = admin.describeCluster().nodes().get().iterator().next();
            seen.put("the broker", List.of(node.id(), node.host(), node.port(), node.rack()));
            seen.put("a write with a login", write(shop, "orders", 10));
            seen.put("a write with a wrong password", write(login(ports, "guess"), "orders", 10));
            seen.put("a write over TLS", write(tls, "orders", 10));
            seen.put("a large write", write(tls, "orders", 200_000));
            seen.put("a deletion", outcome(admin.deleteTopics(List.of("orders")).all()));
            var topics = admin.describeTopics(List.of("orders")).allTopicNames().get();
            seen.put("partitions", topics.get("orders").partitions().size());

            var topic = new ConfigResource(ConfigResource.Type.TOPIC, "orders");
            admin.describeConfigs(List.of(topic))
                    .all()
                    .get()
                    .get(topic)
                    .entries()
                    .forEach(entry -> {
                        seen.put(entry.name(), entry.value());
                        seen.put("source of " + entry.name(), entry.source());
                    });

            var orders = new ResourcePattern(ResourceType.TOPIC, "orders", PatternType.LITERAL);
            var billing = new AccessControlEntry("User:billing", "*", AclOperation.READ, AclPermissionType.ALLOW);
            admin.createAcls(List.of(new AclBinding(orders, billing))).all().get();
            Eventually.check(() -> assertThat(write(shop, "orders", 10)).isEqualTo("TopicAuthorizationException"));
            seen.put("a write to a topic without ACLs", write(shop, "payments", 10));
        }
        return seen;
    }

    private static Map<String, Object> login(Ports ports, String password) {
        return Map.of(
                "bootstrap.servers",
                ports.kafka(2).toString(),
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "PLAIN",
                "sasl.jaas.config",
                "org.apache.kafka.common.security.plain.PlainLoginModule required username=shop password=\"%s\";"
                        .formatted(password));
    }

    private static String write(Map<String, Object> settings, String topic, int bytes) throws Exception {
        var text = new StringSerializer();
        try (var producer = new KafkaProducer<>(settings, text, text)) {
            return outcome(producer.send(new ProducerRecord<>(topic, "x".repeat(bytes))));
        }
    }

    private static String outcome(Future<?> call) throws Exception {
        try {
            call.get(60, SECONDS);
            return "ok";
        } catch (ExecutionException e) {
            return Throwables.getRootCause(e).getClass().getSimpleName();
        }
    }
}
