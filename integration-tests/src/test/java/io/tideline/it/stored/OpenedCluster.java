package io.tideline.it.stored;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.BrokerLeaks;
import io.tideline.it.fixture.TestJava;
import io.tideline.security.Credentials;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** One broker and ZooKeeper, as {@code dev --secure} runs them, on whatever data a directory holds. */
final class OpenedCluster implements AutoCloseable {
    /** Stored clusters hold hashes of these, so they can never change. They guard nothing else. */
    private static final Map<String, String> SECRETS = Map.of(
            "inter.broker.secret", "a secret of no worth",
            "zookeeper.password", "a password of no worth",
            "admin.password", "another password of no worth");

    static final Credentials APP = new Credentials("app", "a third password of no worth");

    /** Nothing may expire, however old the data is. */
    private static final Map<String, String> SETTINGS = Map.of(
            "log.retention.ms", "-1",
            "log.cleaner.delete.retention.ms",
                    String.valueOf(Duration.ofDays(1_000_000).toMillis()),
            "producer.id.expiration.ms", String.valueOf(Long.MAX_VALUE),
            "offsets.retention.minutes", String.valueOf(Integer.MAX_VALUE),
            "offsets.topic.num.partitions", "2",
            "transaction.state.log.num.partitions", "2",
            "auto.create.topics.enable", "false",
            "log.cleaner.backoff.ms", "100",
            "log.retention.check.interval.ms", "100",
            "log.segment.delete.delay.ms", "0");

    private final DevSecurity security;

    private final List<String> notices = new CopyOnWriteArrayList<>();
    private final LocalCluster processes;

    OpenedCluster(Path root) throws IOException, InterruptedException {
        var directory = new DevDirectory(root);
        SettingsFile.write(
                Files.createDirectories(directory.security()).resolve("secrets.properties"), "For tests.", SECRETS);
        security = DevSecurity.prepare(directory);
        Map<String, String> settings = security.brokerSettings();
        settings.putAll(SETTINGS);
        // ZooKeeper would pad its log to 64 MB.
        var java = TestJava.with("-XX:TieredStopAtLevel=1", "-Dzookeeper.preAllocSize=16");
        processes = LocalCluster.builder(root)
                .brokers(1)
                .settings(settings)
                .java(java)
                .notices(notices::add)
                .build();
    }

    void start() throws IOException, InterruptedException {
        processes.startAll();
    }

    Credentials administrator() {
        return security.administrator();
    }

    void createAdministrator() throws IOException, InterruptedException {
        security.createAdministrator(processes.plan());
    }

    /** For Tideline's clients. */
    Map<String, String> nativeSettings(Credentials login) {
        Map<String, String> settings = new HashMap<>(security.clientSettings(login));
        settings.put("bootstrap.servers", processes.grpcServers());
        return settings;
    }

    Admin admin() {
        return Admin.create(kafkaSettings(Map.of()));
    }

    KafkaProducer<String, String> producer(Map<String, String> settings) {
        return new KafkaProducer<>(kafkaSettings(settings), new StringSerializer(), new StringSerializer());
    }

    KafkaConsumer<String, String> consumer(Map<String, String> settings) {
        return new KafkaConsumer<>(kafkaSettings(settings), new StringDeserializer(), new StringDeserializer());
    }

    List<ConsumerRecord<String, String>> read(Collection<TopicPartition> partitions, String isolation) {
        List<ConsumerRecord<String, String>> records = new ArrayList<>();
        try (var consumer = consumer(Map.of("isolation.level", isolation, "fetch.max.wait.ms", "10"))) {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            Eventually.check(() -> {
                consumer.poll(Duration.ofMillis(10)).forEach(records::add);
                assertThat(partitions).allMatch(partition -> consumer.position(partition) >= ends.get(partition));
            });
        }
        return records;
    }

    List<String> committedValues(String topic) {
        return read(List.of(new TopicPartition(topic, 0)), "read_committed").stream()
                .map(ConsumerRecord::value)
                .toList();
    }

    @Override
    public void close() throws IOException {
        processes.close();
        assertThat(notices).isEmpty();
        BrokerLeaks.assertNoneLoggedUnder(processes.plan().directory().root());
    }

    private Map<String, Object> kafkaSettings(Map<String, String> own) {
        Map<String, Object> settings = new HashMap<>(security.clientSettings(administrator()));
        settings.put("bootstrap.servers", processes.bootstrapServers());
        settings.putAll(own);
        return settings;
    }
}
