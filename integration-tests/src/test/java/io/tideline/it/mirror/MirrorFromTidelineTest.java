package io.tideline.it.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.it.monitoring.Browser;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The source is another Tideline, for which the mirror is a standby. */
@Tag("full")
class MirrorFromTidelineTest {
    private static final Pattern METER = Pattern.compile("tideline_mirror_\\w+");
    private static final String LABELS = "{partition=\"0\",topic=\"orders\"}";

    @Test
    void aStandbyTakesOverFromASourceThatDiesInATransaction(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws Exception {
        var primary = TestCluster.quick(directory.resolve("primary")).brokers(1).build();
        try (MirrorScene scene = MirrorScene.start(directory, primary)) {
            TopicPartition orders = scene.source().createTopic("orders", "a", "b");
            scene.source()
                    .admin()
                    .alterConsumerGroupOffsets("billing", Map.of(orders, new OffsetAndMetadata(1)))
                    .all()
                    .get();
            var doomed = scene.source().producer(Map.of("transactional.id", "shop"));
            doomed.initTransactions();
            doomed.beginTransaction();
            doomed.send(new ProducerRecord<>("orders", "never committed")).get();
            scene.mirrorTopicsNamed("orders");
            Eventually.check(() -> assertThat(
                            scene.cluster().admin().committedOffsets("billing").values())
                    .containsExactly(1L));
            Eventually.check(() -> assertMetersAreAsDocumented(scene.cluster()));

            try (Browser browser = Browser.start()) {
                browser.open("http://" + scene.cluster().ports().http(1) + "/");
                Eventually.check(() ->
                        assertThat(browser.texts("#mirrors :is(.name, .lag)")).containsExactly("orders", "0"));

                primary.killAll();
                doomed.close(Duration.ZERO);

                Eventually.check(() -> assertThat(browser.texts("#verdict, #mirrors .problems"))
                        .satisfiesExactly(
                                verdict -> assertThat(verdict).isEqualTo("1 mirror in trouble"),
                                problems -> assertThat(problems)
                                        .contains(scene.source().servers())));
                assertThat(browser.complaints()).isEmpty();
            }
            Eventually.check(() -> assertThat(
                            scene.cluster().meterOf(leader(scene.cluster()), "tideline_mirror_lag_seconds" + LABELS))
                    .isPositive());
            assertThat(scene.mirror("promote", "orders", "--timeout", "0").refusal())
                    .contains("Nothing was promoted", "--force");
            assertThat(scene.mirror("promote", "orders", "--force").succeeds().output())
                    .contains("Promoted 1 topic", "transaction", "missing");

            try (var successor = scene.target().producer(Map.of("transactional.id", "shop"))) {
                successor.initTransactions();
                successor.beginTransaction();
                successor.send(new ProducerRecord<>("orders", "c"));
                successor.commitTransaction();
            }
            Eventually.check(
                    () -> assertThat(scene.target().committedValues(orders)).containsExactly("a", "b", "c"));
        }
    }

    private static void assertMetersAreAsDocumented(TestCluster cluster) throws IOException {
        String page = Files.readString(Prerequisites.projectRoot().resolve("docs/monitoring.md"));
        String scrape = cluster.metricsOf(leader(cluster));
        assertThat(meterNamesIn(scrape)).isEqualTo(meterNamesIn(page));
        assertThat(scrape).contains("tideline_mirror_lag_records" + LABELS + " 0.0");
    }

    private static Set<String> meterNamesIn(String text) {
        return METER.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
    }

    private static int leader(TestCluster cluster) {
        return new TestTopic(cluster, "orders").leaderOf(0);
    }
}
