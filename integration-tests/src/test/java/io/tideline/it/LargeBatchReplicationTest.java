package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.Consumer;
import io.tideline.it.fixture.TestJava;
import io.tideline.testing.Eventually;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.network.Endpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Batches that are larger than a gRPC message, beside a writer whose partition shares their fetch streams. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LargeBatchReplicationTest {
    private static final String NEIGHBOUR = "neighbour";
    /** A second, and as much again for a busy test machine. */
    private static final Duration LONGEST_GAP = Duration.ofSeconds(2);

    private final List<String> notices = new CopyOnWriteArrayList<>();
    private LocalCluster cluster;
    private Admin admin;
    private KafkaProducer<byte[], byte[]> neighbour;

    @BeforeAll
    void start(@TempDir Path directory) throws Exception {
        cluster = LocalCluster.builder(directory)
                .proxied()
                .settings(Map.of(
                        "message.max.bytes",
                        "100000000",
                        "queued.max.request.bytes",
                        "100000000",
                        "replica.lag.time.max.ms",
                        "3000"))
                .java(TestJava.with(
                        "-XX:TieredStopAtLevel=1", "-Xms64m", "-Xmx64m", "-Xmn16m", "-XX:MaxDirectMemorySize=320m"))
                .notices(notices::add)
                .start();
        admin = Admin.create(Map.of("bootstrap.servers", cluster.bootstrapServers()));
        create(NEIGHBOUR);
        neighbour = producer();
        neighbour.send(new ProducerRecord<>(NEIGHBOUR, new byte[1])).get();
    }

    @AfterEach
    void noBrokerExitedOrWasFenced() throws Exception {
        cluster.links().network().heal();
        assertThat(notices).isEmpty();
        assertAllInSync(NEIGHBOUR);
    }

    @AfterAll
    void stop() throws IOException {
        try {
            neighbour.close();
            admin.close();
        } finally {
            cluster.close();
        }
    }

    @Test
    void aBatchOver64MiBIsReplicatedAndBothClientsReadItFromAFormerFollower() throws Exception {
        byte[] value = random(70_000_000);
        create("large");

        writeBesideTheNeighbour("large", value);

        assertAllInSync("large");
        var partition = new TopicPartition("large", 0);
        admin.alterPartitionReassignments(Map.of(partition, Optional.of(new NewPartitionReassignment(List.of(2, 3)))))
                .all()
                .get();
        Eventually.check(() -> assertThat(describe("large").leader().id()).isEqualTo(2));
        assertThat(Arrays.mismatch(readWithKafkasClient(partition), value)).isEqualTo(-1);
        assertThat(Arrays.mismatch(readWithOurClient("large"), value)).isEqualTo(-1);
    }

    @Test
    void aBatchThatTakesLongerThanEveryTimeoutCrossesASlowLink() throws Exception {
        create("slow");
        // The proxy holds 1 MiB at a time, so this is a link of about 100 Mbit/s.
        for (int follower : List.of(2, 3)) {
            cluster.links().network().delay(Endpoint.broker(1), Endpoint.broker(follower), Duration.ofMillis(80));
        }

        writeBesideTheNeighbour("slow", random(50_000_000));

        assertAllInSync("slow");
    }

    @Test
    void aBatchThatFollowersHaveNoMemoryForIsRefusedByName() throws Exception {
        create("refused");

        assertThatThrownBy(() -> writeBesideTheNeighbour("refused", new byte[90_000_000]))
                .cause()
                .isInstanceOf(RecordTooLargeException.class)
                .hasMessageContainingAll("at most " + (80 << 20), "large_batches");
    }

    private void writeBesideTheNeighbour(String topic, byte[] value) throws Exception {
        try (var producer = producer()) {
            Future<RecordMetadata> large = producer.send(new ProducerRecord<>(topic, value));
            while (!large.isDone()) {
                assertThat(neighbour.send(new ProducerRecord<>(NEIGHBOUR, new byte[1])))
                        .succeedsWithin(LONGEST_GAP);
            }
            assertThat(large.get().offset()).isZero();
        }
    }

    private void assertAllInSync(String topic) throws Exception {
        assertThat(describe(topic).leader().id()).isOne();
        assertThat(describe(topic).isr()).hasSize(3);
    }

    private TopicPartitionInfo describe(String topic) throws Exception {
        return admin.describeTopics(List.of(topic))
                .allTopicNames()
                .get()
                .get(topic)
                .partitions()
                .get(0);
    }

    /** With a min ISR of 3, and no retries, a write fails if any broker is fenced or leaves the ISR. */
    private void create(String topic) throws Exception {
        var created =
                new NewTopic(topic, Map.of(0, cluster.ports().brokerIds())).configs(Map.of("min.insync.replicas", "3"));
        admin.createTopics(List.of(created)).all().get();
    }

    private KafkaProducer<byte[], byte[]> producer() {
        return new KafkaProducer<>(
                Map.of(
                        "bootstrap.servers",
                        cluster.bootstrapServers(),
                        "max.request.size",
                        100_000_000,
                        "buffer.memory",
                        100_000_000,
                        "acks",
                        "all",
                        "enable.idempotence",
                        false,
                        "retries",
                        0),
                new ByteArraySerializer(),
                new ByteArraySerializer());
    }

    private byte[] readWithKafkasClient(TopicPartition partition) {
        try (var consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", cluster.bootstrapServers()),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, 0);
            return consumer.poll(Eventually.PATIENCE).records(partition).get(0).value();
        }
    }

    private byte[] readWithOurClient(String topic) {
        try (var consumer =
                Consumer.create(Map.of("bootstrap.servers", cluster.grpcServers(), "auto.offset.reset", "earliest"))) {
            consumer.assign(List.of(new io.tideline.client.TopicPartition(topic, 0)));
            return consumer.poll(Eventually.PATIENCE).iterator().next().value();
        }
    }

    private static byte[] random(int size) {
        byte[] bytes = new byte[size];
        new Random(1).nextBytes(bytes);
        return bytes;
    }
}
