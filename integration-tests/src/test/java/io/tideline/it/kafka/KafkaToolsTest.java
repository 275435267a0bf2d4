package io.tideline.it.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.tideline.client.ConsumerRecord;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Kafka's scripts for topics, records and groups. */
@Tag("full")
class KafkaToolsTest extends KafkaScripts {
    private static final String GROUP_COMMAND = "consumer.group.ConsumerGroupCommand";

    @Test
    void topicCommandTakesATopicThroughItsLife() throws Exception {
        String create = "--create --topic orders --partitions 2 --replication-factor 3 --config retention.ms=3600000";
        assertThat(run("TopicCommand", create)).contains("Created topic orders.");
        assertThat(refusal("TopicCommand", create)).contains("TopicExistsException");
        run("TopicCommand", "--alter --topic orders --partitions 3");
        new TestTopic(cluster, "orders").leaderOf(2);

        assertThat(run("TopicCommand", "--list --exclude-internal").lines()).containsExactly("orders");
        assertThat(run("TopicCommand", "--describe --topic orders"))
                .contains("PartitionCount: 3", "ReplicationFactor: 3", "retention.ms=3600000")
                .containsPattern("Partition: 2\\s+Leader: \\d\\s+Replicas: \\d,\\d,\\d\\s+Isr: \\d,\\d,\\d");

        run("TopicCommand", "--delete --topic orders");
        Eventually.check(() -> assertThat(cluster.admin().listTopics())
                .noneMatch(topic -> topic.name().equals("orders")));
    }

    @Test
    void topicCommandPlacesReplicasAndFindsThoseThatAreMissing() throws Exception {
        run("TopicCommand", "--create --topic placed --replica-assignment 1:2,2:3");
        var topic = new TestTopic(cluster, "placed");
        topic.leaderOf(1);
        cluster.stop(3);
        Eventually.check(() -> assertThat(topic.describe().get(1).isr()).containsExactly(2));

        for (String filter : List.of("--under-replicated-partitions", "--under-min-isr-partitions")) {
            assertThat(run("TopicCommand", "--describe --exclude-internal " + filter)
                            .lines())
                    .singleElement()
                    .asString()
                    .containsPattern("Partition: 1\\s+Leader: 2\\s+Replicas: 2,3\\s+Isr: 2\\s");
        }
    }

    @Test
    void configCommandChangesATopic() throws Exception {
        TestTopic topic = cluster.createTopic(1, Map.of("segment.ms", "7200000"));
        String entity = "--entity-type topics --entity-name " + topic.name();

        assertThat(run(
                        "ConfigCommand",
                        entity + " --alter --add-config retention.ms=3600000,cleanup.policy=[compact,delete]"
                                + " --delete-config segment.ms"))
                .contains("Completed updating config for topic " + topic.name());
        assertThat(refusal("ConfigCommand", entity + " --alter --add-config retention.ms=soon"))
                .contains("retention.ms", "soon");

        assertThat(run("ConfigCommand", entity + " --describe"))
                .contains("DYNAMIC_TOPIC_CONFIG:retention.ms=3600000", "cleanup.policy=compact,delete")
                .doesNotContain("segment.ms");
    }

    @Test
    void configCommandShowsABroker() throws Exception {
        assertThat(run("ConfigCommand", "--entity-type brokers --entity-name 2 --describe --all"))
                .contains("All configs for broker 2", "STATIC_BROKER_CONFIG:broker.id=2", " num.partitions=1 ");
    }

    @Test
    void deleteRecordsCommandMovesTheStartThatGetOffsetShellShows() throws Exception {
        TestTopic topic = cluster.createTopic(2);
        topic.write("one", "two", "three");
        String name = topic.name();
        Files.writeString(directory.resolve("offsets.json"), """
                {"version": 1, "partitions": [{"topic": "%s", "partition": 0, "offset": 2}]}""".formatted(name));

        assertThat(run("DeleteRecordsCommand", "--offset-json-file offsets.json"))
                .containsPattern("partition: " + name + "-0\\s+low_watermark: 2");

        assertThat(topic.values(0)).containsExactly("three");
        assertThat(run("GetOffsetShell", "--topic " + name).lines()).containsExactly(name + ":0:3", name + ":1:0");
        assertThat(run("GetOffsetShell", "--time earliest --topic " + name).lines())
                .containsExactly(name + ":0:2", name + ":1:0");
        assertThat(run("GetOffsetShell", "--time 1000 --topic " + name).lines()).containsExactly(name + ":0:2");
    }

    @Test
    void logDirsCommandShowsTheSizeOfEveryReplica() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        topic.write("one", "two");

        String output = run("LogDirsCommand", "--describe --topic-list " + topic.name());

        var brokers = objectsIn(output).get(0).getAsJsonArray("brokers").asList();
        assertThat(brokers).hasSize(3).map(JsonElement::getAsJsonObject).allSatisfy(broker -> {
            int id = broker.get("broker").getAsInt();
            JsonObject logs = broker.getAsJsonArray("logDirs").get(0).getAsJsonObject();
            JsonObject replica = logs.getAsJsonArray("partitions").get(0).getAsJsonObject();
            assertThat(logs.get("logDir").getAsString())
                    .isEqualTo(cluster.home(id).data().toString());
            assertThat(replica.get("partition").getAsString()).isEqualTo(topic.name() + "-0");
            assertThat(replica.get("size").getAsInt()).isEqualTo(topic.batchesOn(id, 0).length);
        });
    }

    @Test
    void producerPerformanceStoresAllThatItReports() throws Exception {
        TestTopic topic = cluster.createTopic(1);

        assertThat(run(
                        "ProducerPerformance",
                        "--num-records 20000 --record-size 100 --throughput -1 --topic " + topic.name()))
                .containsPattern("(?m)^20000 records sent, .* ms 99.9th");

        assertThat(topic.read(0)).hasSize(20_000).map(ConsumerRecord::value).allMatch(value -> value.length == 100);
    }

    @Test
    void verifiableProducerLosesNothingWhenTheLeaderIsKilled() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        int leader = topic.leaderOf(0);
        // The tool turns retries off unless it is told otherwise.
        Files.writeString(directory.resolve("producer.properties"), "retries=1000\nenable.idempotence=true\n");
        List<JsonObject> events;
        try (Command producer = start(
                "VerifiableProducer",
                "--max-messages 3000 --throughput 1000 --command-config producer.properties --topic " + topic.name())) {
            Eventually.get(producer::output, output -> output.contains("producer_send_success"));
            cluster.kill(leader);
            events = objectsIn(producer.result());
        }

        List<String> stored = topic.values(0);
        assertThat(events)
                .filteredOn(event -> event.get("name").getAsString().equals("producer_send_success"))
                .hasSize(3000)
                .allSatisfy(ack -> assertThat(stored.get(ack.get("offset").getAsInt()))
                        .isEqualTo(ack.get("value").getAsString()));
        assertThat(stored).hasSize(3000);
    }

    @Test
    void theConsoleConsumerReadsWhatTheConsoleProducerWrote() throws Exception {
        try (Command producer = start("ConsoleProducer", "--topic made-on-demand")) {
            producer.type("flood\nebb\n").succeeds();
        }

        assertThat(run(
                        "consumer.ConsoleConsumer",
                        "--topic made-on-demand --partition 0 --offset earliest --max-messages 2"))
                .contains("flood\nebb\n");
    }

    @Test
    void theGroupCommandAndTheOffsetsFormatterSeeWhatTheConsoleConsumerCommitted() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        topic.write("flood", "ebb", "slack");
        String consume = "--topic " + topic.name() + " --group billing --from-beginning --max-messages ";
        assertThat(run("consumer.ConsoleConsumer", consume + 2)).contains("flood\nebb\n");

        assertThat(run(GROUP_COMMAND, "--describe --group billing"))
                .containsPattern("billing +" + topic.name() + " +0 +2 +3 +1 ");
        run(GROUP_COMMAND, "--group billing --topic " + topic.name() + " --reset-offsets --shift-by -1 --execute");
        assertThat(run("consumer.ConsoleConsumer", consume + 1)).startsWith("ebb\n");

        try (Command formatter = start(
                "consumer.ConsoleConsumer",
                "--topic __consumer_offsets --partition 9 --offset earliest --formatter org.apache.kafka.tools.consumer.OffsetsMessageFormatter")) {
            Eventually.check(() -> assertThat(formatter.output())
                    .contains("\"group\":\"billing\",\"topic\":\"" + topic.name() + "\"", "\"offset\":2,"));
        }
        assertThat(run(GROUP_COMMAND, "--delete --group billing")).contains("was successful");
        assertThat(run(GROUP_COMMAND, "--list").lines()).doesNotContain("billing");
    }

    private static List<JsonObject> objectsIn(String output) {
        return output.lines()
                .filter(line -> line.startsWith("{"))
                .map(line -> JsonParser.parseString(line).getAsJsonObject())
                .toList();
    }
}
