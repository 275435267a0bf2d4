package io.tideline.it.kafka;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedCluster;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.model.Address;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A distributed worker keeps its connectors and their progress in compacted topics, which it creates itself. */
@Tag("full")
@ExtendWith(SharedCluster.class)
class KafkaConnectTest {
    private static final String SETTINGS = """
            bootstrap.servers=%1$s
            listeners=http://%2$s
            group.id=%3$s-workers
            config.storage.topic=%3$s-configs
            offset.storage.topic=%3$s-offsets
            status.storage.topic=%3$s-status
            offset.storage.partitions=2
            status.storage.partitions=2
            key.converter=org.apache.kafka.connect.storage.StringConverter
            value.converter=org.apache.kafka.connect.storage.StringConverter
            exactly.once.source.support=enabled
            plugin.discovery=service_load
            offset.flush.interval.ms=200
            scheduled.rebalance.max.delay.ms=0
            task.shutdown.graceful.timeout.ms=60000
            """;

    private final Address rest = Ports.anyFree(1).http(1);

    @TempDir
    Path directory;

    @Test
    void copiesAFileThroughATopicAndGoesOnAfterARestart(TestCluster cluster) throws Exception {
        TestTopic topic = cluster.createTopic(1);
        Path settings = Files.writeString(
                directory.resolve("worker.properties"),
                SETTINGS.formatted(cluster.addresses().kafka(), rest, topic.name()));

        try (Command worker = worker(settings)) {
            appendLines(0, 500);
            configure("source", """
                    {"connector.class": "FileStreamSource", "file": "original", "topic": "%s"}""".formatted(topic.name()));
            configure("sink", """
                    {"connector.class": "FileStreamSink", "file": "copy", "topics": "%s",
                     "consumer.override.isolation.level": "read_committed"}""".formatted(topic.name()));
            awaitCopy(worker);
            // A sink writes again whatever it has not committed.
            Eventually.check(() -> assertThat(
                            cluster.admin().committedOffsets("connect-sink").get(topic.partition(0)))
                    .isGreaterThan(topic.readCommitted(0).get(499).offset()));
            worker.handle().destroy();
            worker.finish();
        }
        appendLines(500, 1_000);
        try (Command worker = worker(settings)) {
            awaitCopy(worker);
        }

        assertThat(topic.readCommitted(0)).hasSize(1_000);
    }

    private Command worker(Path settings) throws IOException {
        return Command.start(Programs.connectWorker(directory, settings));
    }

    private void appendLines(int from, int to) throws IOException {
        Files.write(
                directory.resolve("original"),
                IntStream.range(from, to).mapToObj(number -> "line " + number).toList(),
                CREATE,
                APPEND);
    }

    /** The worker refuses while it starts or rebalances. */
    private void configure(String connector, String json) {
        HttpClient http =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://%s/connectors/%s/config".formatted(rest, connector)))
                .header("Content-Type", "application/json")
                .timeout(Eventually.PATIENCE)
                .PUT(HttpRequest.BodyPublishers.ofString(json))
                .build();
        Eventually.check(() -> {
            try {
                HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
                assertThat(response.statusCode()).as(response.body()).isIn(200, 201);
            } catch (IOException e) {
                throw new AssertionError("The worker does not listen", e);
            }
        });
    }

    private void awaitCopy(Command worker) {
        Eventually.check(() -> assertThat(directory.resolve("copy"))
                .as("the copy. The worker said: %s", worker.errors())
                .exists()
                .hasSameBinaryContentAs(directory.resolve("original")));
    }
}
