package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.Neighbour;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.it.kafka.Programs;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class ProducerCrowdTest extends SharedClusterTestBase {
    @Test
    void producersThatAllConnectAtOnceFailNoSend() throws Exception {
        int producers = 500;
        TestTopic topic = cluster.createTopic(ProducerCrowd.PARTITIONS);

        try (var neighbour = new Neighbour(cluster)) {
            // Real clients have processors of their own. At equal priority, their threads would take the brokers'.
            List<String> results = run(Programs.onPath(directory, "nice", "-n", 19), topic, producers);

            assertThat(results).containsOnly(ProducerCrowd.STORED);
            neighbour.assertUndisturbed();
        }
        List<String> expected =
                IntStream.range(0, producers).mapToObj(id -> "from " + id).toList();
        for (int partition = 0; partition < ProducerCrowd.PARTITIONS; partition++) {
            assertThat(topic.values(partition)).containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    @Test
    void producersBeyondTheirProcessesOpenFilesAreToldThatLimit() throws Exception {
        TestTopic topic = cluster.createTopic(ProducerCrowd.PARTITIONS);
        // Each class path entry may take a descriptor. A producer's loop takes three, and its sockets at least five.
        int openFiles = System.getProperty("java.class.path").split(":", -1).length + 60 * 5;

        List<String> results = run(Programs.onPath(directory, "prlimit", "--nofile=" + openFiles), topic, 60);

        assertThat(results)
                .filteredOn(result -> !result.equals(ProducerCrowd.STORED))
                .isNotEmpty()
                .allSatisfy(result -> assertThat(result).contains("ulimit -n").doesNotContain("delivery.timeout.ms"));
    }

    /** Runs a {@link ProducerCrowd} under {@code wrapper}, and returns the result of each send. */
    private static List<String> run(ProcessBuilder wrapper, TestTopic topic, int producers) throws Exception {
        List<String> command = wrapper.command();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(Programs.SMALL_JVM);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), ProducerCrowd.class.getName()));
        command.addAll(List.of(
                topic.cluster().clientSettings(Map.of()).get("bootstrap.servers"), topic.name(), "" + producers));
        try (Command crowd = Command.start(wrapper)) {
            List<String> results = crowd.result()
                    .lines()
                    .filter(line -> line.startsWith(ProducerCrowd.RESULT))
                    .toList();
            assertThat(results).hasSize(producers * ProducerCrowd.PARTITIONS);
            return results;
        }
    }
}
