package io.tideline.it.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class RoutesTest extends SharedClusterTestBase {
    private static final Pattern OUR_NAME = Pattern.compile("(?:tideline|kafka)_\\w+");

    @Test
    @Tag("full")
    void eachSeriesIsDocumentedHasOneReporterAndVanishesWithItsSubject() throws Exception {
        TestTopic topic = cluster.createTopic(3);
        topic.write("a", "b", "c");
        String group = "say \"hi\"\n";
        cluster.admin()
                .setOffsets(group, Map.of(topic.partition(0), 1L, topic.partition(1), 0L, topic.partition(2), 0L));
        String ofGroup = "consumergroup=\"say \\\"hi\\\"\\n\"";
        String ofTopic = "topic=\"" + topic.name() + "\"";
        String ofPartition = "partition=\"0\"," + ofTopic;

        Eventually.check(() -> {
            List<String> lines = scrapeAll();
            assertThat(lines)
                    .containsOnlyOnce(
                            "kafka_brokers 3.0",
                            "tideline_controller_active 1.0",
                            "kafka_broker_info{address=\"" + cluster.ports().kafka(2) + "\",id=\"2\"} 1.0",
                            "kafka_topic_partitions{" + ofTopic + "} 3.0",
                            "kafka_topic_partition_current_offset{" + ofPartition + "} 3.0",
                            "kafka_topic_partition_in_sync_replica{" + ofPartition + "} 3.0",
                            "tideline_partition_end_offset{partition=\"0\",replica=\"3\"," + ofTopic + "} 3.0",
                            "kafka_consumergroup_lag{" + ofGroup + "," + ofPartition + "} 2.0",
                            "kafka_consumergroup_lag_sum{" + ofGroup + "," + ofTopic + "} 2.0");
            assertThat(lines.stream()
                            .filter(line -> line.startsWith("kafka_"))
                            .map(line -> line.substring(0, line.lastIndexOf(' '))))
                    .doesNotHaveDuplicates();
            // This cluster has no mirror. MirrorFromTidelineTest compares a mirror's meters with the page.
            assertThat(namesIn(lines.stream().filter(line -> line.startsWith("# TYPE "))))
                    .isEqualTo(Sets.filter(documented(), name -> !name.startsWith("tideline_mirror_")));
        });

        cluster.admin().deleteGroup(group);
        cluster.admin().deleteTopic(topic.name());
        Eventually.check(
                () -> assertThat(scrapeAll()).noneMatch(line -> line.contains(ofGroup) || line.contains(ofTopic)));
    }

    @Test
    void theAlertsAndTheDashboardUseDocumentedNames() throws IOException {
        for (String file : List.of("alerts.yml", "dashboard.json")) {
            String text = Files.readString(
                    Prerequisites.projectRoot().resolve("deploy/monitoring").resolve(file));
            assertThat(namesIn(text.replace("_bucket", "").lines()))
                    .isNotEmpty()
                    .isSubsetOf(documented());
        }
    }

    @Test
    @Tag("full")
    void probesAndThePageAreServedAndNothingElse() throws Exception {
        assertThat(Http.get(cluster, 1, "/health/live").statusCode()).isEqualTo(200);
        Eventually.check(() ->
                assertThat(Http.get(cluster, 1, "/health/ready?in-sync").body()).isEqualTo("ready\n"));
        assertThat(Http.get(cluster, 1, "/health/ready?insync").statusCode()).isEqualTo(400);
        assertThat(Http.get(cluster, 1, "/status/../Routes.class").statusCode()).isEqualTo(404);
        assertThat(Http.send("POST", "http://" + cluster.ports().http(1) + "/").statusCode())
                .isEqualTo(405);

        var page = Http.get(cluster, 1, "/");
        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .startsWith("default-src 'none'")
                .doesNotContain("unsafe");
        assertThat(Pattern.compile("(?:src|href)=\"([^\"]*)\"")
                        .matcher(page.body())
                        .results())
                .isNotEmpty()
                .allSatisfy(link -> assertThat(
                                Http.get(cluster, 1, "/" + link.group(1)).statusCode())
                        .as(link.group())
                        .isEqualTo(200));
    }

    /** The first cell of each row of the page's tables. */
    private static Set<String> documented() throws IOException {
        return namesIn(Files.readAllLines(Prerequisites.projectRoot().resolve("docs/monitoring.md")).stream()
                .filter(line -> line.startsWith("| `"))
                .map(line -> line.substring(0, line.indexOf('|', 1))));
    }

    private static Set<String> namesIn(Stream<String> lines) {
        return new TreeSet<>(lines.flatMap(line -> OUR_NAME.matcher(line).results())
                .map(MatchResult::group)
                .toList());
    }

    private List<String> scrapeAll() throws IOException, InterruptedException {
        List<String> lines = new ArrayList<>();
        for (int broker : cluster.ports().brokerIds()) {
            var scrape = Http.get(cluster, broker, "/metrics");
            assertThat(scrape.statusCode()).isEqualTo(200);
            lines.addAll(scrape.body().lines().toList());
        }
        return lines;
    }
}
