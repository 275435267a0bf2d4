package io.tideline.it.kafka.differential;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tideline.it.fixture.TestCluster;
import io.tideline.it.kafka.Programs;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.local.KafkaCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Sends the same requests to Tideline and to Apache Kafka, and compares the answers field by field. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DifferentialTest {
    private static final Map<String, String> SETTINGS = Map.of(
            "auto.create.topics.enable",
            "true",
            "auto.leader.rebalance.enable",
            "false",
            "default.replication.factor",
            "3",
            "group.initial.rebalance.delay.ms",
            "0",
            "offsets.topic.num.partitions",
            "1",
            "transaction.state.log.num.partitions",
            "1",
            "log.retention.ms",
            "-1",
            "log.segment.delete.delay.ms",
            "60000",
            "min.insync.replicas",
            "2");

    private CaseFiles files;
    private KafkaCluster kafkaProcesses;
    private TestCluster tidelineProcesses;
    private Side kafka;
    private Side tideline;

    @BeforeAll
    void startBoth(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        files = CaseFiles.read();
        kafkaProcesses = new KafkaCluster(
                Programs.installed("kafka"), Programs.SMALL_JVM, directory.resolve("kafka"), 1, kafkaSettings());
        kafkaProcesses.startAll();
        kafka = new Side(kafkaProcesses, files);
        kafka.prepare();
        tidelineProcesses = TestCluster.start(directory.resolve("tideline"), 3, SETTINGS);
        tideline = new Side(tidelineProcesses, files);
        tideline.prepare();
    }

    @AfterAll
    void stopBoth() throws IOException {
        if (kafkaProcesses != null) {
            kafkaProcesses.close();
        }
        if (tidelineProcesses != null) {
            tidelineProcesses.close();
        }
    }

    @TestFactory
    Stream<DynamicTest> tidelineAnswersAsKafkaDoes() {
        return IntStream.range(0, files.cases().size()).mapToObj(number -> {
            Case story = files.cases().get(number);
            String name = story.api().name + ": " + story.title();
            return dynamicTest(
                    name,
                    () -> assertThat(new Comparison(story, "case" + number, kafka, tideline).run())
                            .as(name)
                            .isEmpty());
        });
    }

    @Test
    void everyAdvertisedVersionHasACase() throws IOException {
        assertThat(tideline.advertised()).allSatisfy(advertised -> {
            ApiKeys api = ApiKeys.forId(advertised.apiKey());
            assertThat(files.cases().stream()
                            .filter(story -> story.api() == api)
                            .flatMap(story -> story.versions().stream())
                            .map(Short::intValue))
                    .as("versions of %s that have a case", api.name)
                    .containsAll(IntStream.rangeClosed(advertised.minVersion(), advertised.maxVersion())
                            .boxed()
                            .toList());
        });
    }

    @Test
    void theDocumentationListsTheAdvertisedVersions() throws IOException {
        assertThat(documented("kafka-listener.md", "^\\| (\\w+ \\| \\d+(?:–\\d+)?) \\|"))
                .containsExactlyInAnyOrderElementsOf(tideline.advertised().stream()
                        .map(api -> ApiKeys.forId(api.apiKey()).name + " | " + api.minVersion()
                                + (api.maxVersion() > api.minVersion() ? "–" + api.maxVersion() : ""))
                        .toList());
    }

    @Test
    void theDocumentationListsTheAllowedDifferences() throws IOException {
        assertThat(documented("kafka-compatibility.md", "^\\| \\*\\*(.+?)\\*\\* \\|"))
                .hasSameElementsAs(files.cases().stream()
                        .flatMap(story -> story.rules(Case.Differs.class))
                        .map(Case.Differs::name)
                        .toList());
    }

    /** Kafka's broker 1 is its only controller, so no case may stop it. */
    private static Map<String, String> kafkaSettings() {
        Map<String, String> all = new HashMap<>(SETTINGS);
        all.put("log.cleaner.dedupe.buffer.size", "2097152");
        // A follower learns of a new partition only between two fetches.
        all.put("replica.fetch.wait.max.ms", "200");
        all.put("replica.fetch.backoff.ms", "50");
        // Otherwise the epoch in a heartbeat's answer depends on the clock.
        all.put("group.consumer.assignment.interval.ms", "0");
        all.put("group.consumer.assignor.offload.enable", "false");
        // A busy machine must not cost a broker its partitions, but a restarted broker waits this long to register.
        all.put("broker.session.timeout.ms", "20000");
        return all;
    }

    private static List<String> documented(String name, String rowPattern) throws IOException {
        String page =
                Files.readString(Prerequisites.projectRoot().resolve("docs").resolve(name));
        return Pattern.compile(rowPattern, Pattern.MULTILINE)
                .matcher(page)
                .results()
                .map(row -> row.group(1))
                .toList();
    }
}
