package io.tideline.it.kafka;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import io.tideline.testkit.local.KafkaCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** MirrorMaker 2 copies from Apache Kafka. It sets each of a topic's overrides here, and deletes every other setting. */
@Tag("full")
class MirrorMakerTest extends SharedClusterTestBase {
    private static final Map<String, String> OVERRIDES = Map.of(
            "compression.type", "zstd",
            "compression.zstd.level", "5",
            "retention.ms", "86400000",
            "segment.jitter.ms", "60000",
            "preallocate", "false",
            "min.cleanable.dirty.ratio", "0.2",
            "file.delete.delay.ms", "1000");

    private static final String SETTINGS = """
            clusters=old,new
            old.bootstrap.servers=%s
            new.bootstrap.servers=%s
            old->new.enabled=true
            """;

    @Test
    void copiesATopicWithItsOverridesAndFollowsAChange() throws Exception {
        var copy = new TestTopic(cluster, "old.orders");
        List<String> values =
                IntStream.range(0, 500).mapToObj(n -> "order " + n).toList();
        try (var kafka = new KafkaCluster(
                Programs.installed("kafka"), Programs.SMALL_JVM, directory.resolve("kafka"), 1, Map.of())) {
            kafka.startAll();
            Map<String, Object> toKafka = Map.of("bootstrap.servers", kafka.bootstrapServers());
            Path settings = Files.writeString(
                    directory.resolve("mm2.properties"),
                    SETTINGS.formatted(kafka.bootstrapServers(), cluster.bootstrapServers()));
            try (Admin source = Admin.create(toKafka);
                    Admin target = Admin.create(cluster.kafkaSettings(Map.of()));
                    var producer = new KafkaProducer<>(toKafka, new StringSerializer(), new StringSerializer())) {
                source.createTopics(List.of(new NewTopic("orders", 1, (short) 1).configs(OVERRIDES)))
                        .all()
                        .get();
                for (String value : values) {
                    producer.send(new ProducerRecord<>("orders", value)).get();
                }
                ProcessBuilder program = Programs.java(
                        directory,
                        List.of("mirror-maker"),
                        "org.apache.kafka.connect.mirror.MirrorMaker",
                        settings,
                        "--clusters",
                        "new");
                try (Command mirrorMaker = Command.start(program)) {
                    copy.awaitCreation(mirrorMaker);
                    Eventually.check(() -> assertThat(copy.values(0)).isEqualTo(values));
                    assertThat(overridesOf(copy.name(), target)).isEqualTo(OVERRIDES);
                    assertThat(copy.storedCodecs()).containsOnly("zstd");

                    var changes = List.of(
                            new AlterConfigOp(new ConfigEntry("retention.ms", "7200000"), AlterConfigOp.OpType.SET),
                            new AlterConfigOp(new ConfigEntry("segment.jitter.ms", ""), AlterConfigOp.OpType.DELETE));
                    source.incrementalAlterConfigs(Map.of(resource("orders"), changes))
                            .all()
                            .get();
                    mirrorMaker.handle().destroy();
                    mirrorMaker.finish();
                }
                // By default it syncs settings when it starts, and then only every ten minutes.
                try (Command restarted = Command.start(program)) {
                    copy.awaitCreation(restarted);
                    Eventually.check(() -> assertThat(overridesOf(copy.name(), target))
                            .containsEntry("retention.ms", "7200000")
                            .doesNotContainKey("segment.jitter.ms")
                            .hasSize(OVERRIDES.size() - 1));
                }
            }
        }
    }

    private static Map<String, String> overridesOf(String topic, Admin admin) throws Exception {
        return admin.describeConfigs(List.of(resource(topic))).all().get().get(resource(topic)).entries().stream()
                .filter(entry -> entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
                .collect(toMap(ConfigEntry::name, ConfigEntry::value));
    }

    private static ConfigResource resource(String topic) {
        return new ConfigResource(ConfigResource.Type.TOPIC, topic);
    }
}
