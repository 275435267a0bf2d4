package io.tideline.it.kafka;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A distributed worker keeps its connectors and their progress in compacted topics, which it creates itself. */
@Tag("full")
class KafkaConnectTest extends SharedClusterTestBase {
    private static final String SETTINGS = """
            key.converter=org.apache.kafka.connect.storage.StringConverter
            value.converter=org.apache.kafka.connect.storage.StringConverter
            exactly.once.source.support=enabled
            offset.flush.interval.ms=200
            scheduled.rebalance.max.delay.ms=0
            task.shutdown.graceful.timeout.ms=60000
            """;

    @Test
    void copiesAFileThroughATopicAndGoesOnAfterARestart() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        var connect = new ConnectWorker(cluster, directory, SETTINGS);

        try (Command worker = connect.start()) {
            appendLines(0, 500);
            connect.configure("source", """
                    {"connector.class": "FileStreamSource", "file": "original", "topic": "%s"}""".formatted(topic.name()));
            connect.configure("sink", """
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
        try (Command worker = connect.start()) {
            awaitCopy(worker);
        }

        assertThat(topic.readCommitted(0)).hasSize(1_000);
    }

    private void appendLines(int from, int to) throws IOException {
        Files.write(
                directory.resolve("original"),
                IntStream.range(from, to).mapToObj(number -> "line " + number).toList(),
                CREATE,
                APPEND);
    }

    private void awaitCopy(Command worker) {
        Eventually.check(() -> assertThat(directory.resolve("copy"))
                .as("the copy. The worker said: %s", worker.errors())
                .exists()
                .hasSameBinaryContentAs(directory.resolve("original")));
    }
}
