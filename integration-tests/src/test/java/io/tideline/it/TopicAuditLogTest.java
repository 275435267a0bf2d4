package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class TopicAuditLogTest extends SharedClusterTestBase {
    private static final String SENDER = "User:ANONYMOUS at 127.0.0.1";
    private static final String LOGGER = " TopicAuditLog: ";

    @Test
    void eachChangeOverGrpcIsLoggedOnceAndARefusedOneIsNot() throws IOException {
        TestTopic topic = cluster.createTopic(1, Map.of("retention.ms", "900000"));
        String name = topic.name();
        topic.write("a", "b");
        assertThatThrownBy(() -> cluster.admin().trim(topic.partition(0), 3)).hasMessageContaining("3");
        cluster.admin().trim(topic.partition(0), 1);
        cluster.admin().alterTopic(name, Map.of("retention.bytes", "5000"), Set.of("retention.ms"));
        cluster.admin().deleteTopic(name);

        assertThat(linesAbout(name))
                .containsExactlyInAnyOrder(
                        SENDER + " created topic '" + name + "' with settings {retention.ms=900000}",
                        SENDER + " trimmed partition 0 of topic '" + name + "' to offset 1",
                        SENDER + " altered topic '" + name + "': set {retention.bytes=5000}, unset [retention.ms]",
                        SENDER + " deleted topic '" + name + "'");
    }

    @Test
    void eachChangeOverKafkasProtocolIsLoggedOnceWithAClientIdThatStaysText() throws Exception {
        String name = cluster.newTopicName();
        try (Admin admin = Admin.create(kafkaSettings("ops\"\nINFO forged"))) {
            var topic = List.of(new NewTopic(name, 1, (short) 3));
            admin.createTopics(topic, new CreateTopicsOptions().validateOnly(true))
                    .all()
                    .get();
            admin.createTopics(topic).all().get();
            new TestTopic(cluster, name).write("a");
            var setting = new AlterConfigOp(new ConfigEntry("retention.ms", "900000"), AlterConfigOp.OpType.SET);
            admin.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, name), List.of(setting)))
                    .all()
                    .get();
            admin.createPartitions(Map.of(name, NewPartitions.increaseTo(2)))
                    .all()
                    .get();
            admin.deleteRecords(Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(-1)))
                    .all()
                    .get();
            admin.deleteTopics(List.of(name)).all().get();
        }

        String who = SENDER + " with client id \"ops??INFO forged\"";
        assertThat(linesAbout(name))
                .containsExactlyInAnyOrder(
                        who + " created topic '" + name + "' with settings {}",
                        who + " altered topic '" + name + "': set {retention.ms=900000}, unset []",
                        who + " grew topic '" + name + "' to 2 partitions",
                        who + " trimmed partition 0 of topic '" + name + "' to its end",
                        who + " deleted topic '" + name + "'");
    }

    @Test
    void aTopicThatIsCreatedOnFirstUseNamesTheClientThatUsedIt() {
        String name = cluster.newTopicName();
        try (var producer = cluster.kafkaProducer(kafkaSettings("typo"))) {
            producer.partitionsFor(name);
        }

        Eventually.check(() -> assertThat(linesAbout(name))
                .containsExactly(SENDER + " with client id \"typo\" created topic '" + name + "' with settings {}"));
    }

    private Map<String, Object> kafkaSettings(String clientId) {
        return Map.of("bootstrap.servers", cluster.bootstrapServers(), "client.id", clientId);
    }

    /** From the logs of all brokers. Whether a change is relayed depends on the broker that the client picked. */
    private List<String> linesAbout(String topic) throws IOException {
        List<String> lines = new ArrayList<>();
        for (int broker : cluster.ports().brokerIds()) {
            cluster.logOf(broker)
                    .lines()
                    .filter(line -> line.contains(LOGGER) && line.contains("'" + topic + "'"))
                    .forEach(line -> lines.add(line.substring(line.indexOf(LOGGER) + LOGGER.length())
                            .replace(", relayed by " + SENDER, "")));
        }
        return lines;
    }
}
