package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.PartitionDescription;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.Neighbour;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.cluster.DevDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One broker of three keeps its logs on a small ext4 file system in a file, which fills up or stops answering. */
@Tag("full")
class RealDiskTest {
    private static final int VICTIM = 1;
    private static final Map<String, String> SETTINGS = Map.of("auto.leader.rebalance.enable", "false");

    @TempDir
    private Path directory;

    private Path clusterDirectory;
    private Path disk;
    private boolean mounted;

    @BeforeEach
    void mountDisk() throws Exception {
        Prerequisites.require("root".equals(System.getProperty("user.name")), "Only root can mount a file system.");
        Prerequisites.require(Files.exists(Path.of("/dev/loop-control")), "There are no loop devices.");
        clusterDirectory = directory.resolve("cluster");
        disk = Files.createDirectories(
                new DevDirectory(clusterDirectory).broker(VICTIM).data());
        run("mkfs.ext4", "-q", "-m", "0", "disk.img", "128M");
        run("mount", "-o", "loop", "disk.img", disk.toString());
        mounted = true;
    }

    @AfterEach
    void unmountDisk() throws Exception {
        if (mounted) {
            run("umount", "--lazy", disk.toString());
        }
    }

    @Test
    void aBrokerWithANearlyFullDiskHandsOverAndReturnsWithRoom() throws Exception {
        try (var cluster = TestCluster.start(clusterDirectory, 3, SETTINGS);
                var neighbour = new Neighbour(cluster)) {
            long allButTwoMiB = Files.getFileStore(disk).getUsableSpace() - (2 << 20);
            run(
                    "fallocate",
                    "-l",
                    Long.toString(allButTwoMiB),
                    disk.resolve("filler").toString());

            awaitHandover(neighbour.topic());
            assertThat(cluster.logOf(VICTIM)).contains("bytes free");
            Files.delete(disk.resolve("filler"));

            neighbour.topic().awaitFullIsr();
            neighbour.assertWaitedLessThan(Duration.ofSeconds(2));
            neighbour.topic().awaitIdenticalReplicas();
        }
    }

    @Test
    void aBrokerWithAStalledDiskHandsOverAndReturnsWhenItAnswers() throws Exception {
        try (var cluster = TestCluster.start(clusterDirectory, 3, SETTINGS);
                var neighbour = new Neighbour(cluster);
                var kafka = cluster.kafkaProducer(Map.of())) {
            writeToEachPartition(kafka, neighbour.topic());
            run("fsfreeze", "--freeze", disk.toString());
            try {
                writeToEachPartition(kafka, neighbour.topic());
                awaitHandover(neighbour.topic());
            } finally {
                run("fsfreeze", "--unfreeze", disk.toString());
            }

            neighbour.topic().awaitFullIsr();
            neighbour.assertWaitedLessThan(Duration.ofSeconds(2));
            neighbour.topic().awaitIdenticalReplicas();
        }
    }

    /** Allows a third of the time after which Kafka's client would give a silent connection up by itself. */
    private static void writeToEachPartition(KafkaProducer<String, String> producer, TestTopic topic) {
        assertThat(IntStream.range(0, 3)
                        .mapToObj(
                                partition -> producer.send(new ProducerRecord<>(topic.name(), partition, null, "paid")))
                        .toList())
                .allSatisfy(write -> assertThat(write).succeedsWithin(Duration.ofSeconds(10)));
    }

    private static void awaitHandover(TestTopic topic) {
        Eventually.check(() -> assertThat(topic.describe())
                .allMatch(partition -> partition.leader().isPresent())
                .flatMap(PartitionDescription::isr)
                .doesNotContain(VICTIM));
    }

    private void run(String program, String... arguments) throws IOException, InterruptedException {
        var command = new ProcessBuilder(Prerequisites.program(program).toString()).directory(directory.toFile());
        command.command().addAll(List.of(arguments));
        Command.start(command).succeeds();
    }
}
