package io.tideline.it.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import io.tideline.client.NewTopic;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.SteadyWriter;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A cluster loses brokers while a real Prometheus and a real browser look on. */
@Tag("full")
class WatchingTest extends SharedClusterTestBase {
    private static final Path MONITORING = Prerequisites.projectRoot().resolve("deploy/monitoring");
    private static final String HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)>";

    @Test
    void everyAlertIsValidAndFiresOnItsOwnSymptom() throws Exception {
        promtool("check", "rules", MONITORING.resolve("alerts.yml").toString());
        promtool(
                "test",
                "rules",
                Prerequisites.projectRoot()
                        .resolve("integration-tests/src/test/resources/monitoring/alerts-test.yml")
                        .toString());
    }

    @Test
    void everyPanelHasDataAndADeadBrokerRaisesAnAlert() throws Exception {
        String impatientRules =
                Files.readString(MONITORING.resolve("alerts.yml")).replaceAll("for: \\w+", "for: 1s");
        try (Prometheus prometheus = Prometheus.start(directory, cluster, impatientRules)) {
            TestTopic topic = cluster.createTopic(3);
            cluster.admin().setOffsets("watchers", Map.of(topic.partition(0), 0L));
            prometheus.awaitReady();
            try (SteadyWriter writer = SteadyWriter.start(topic)) {
                writer.easeOff();
                for (String query : dashboardQueries()) {
                    Eventually.check(() -> assertThat(prometheus.query(query))
                            .as(query)
                            .isNotEmpty()
                            .noneMatch(value -> value.isNaN()));
                }
            }
            // An election shows only as a rise over a sample from before it.
            Eventually.check(() -> assertThat(prometheus.query("tideline_leader_elections_total"))
                    .hasSize(3));
            int victim = topic.leaderOf(0);
            String brokerDown = "ALERTS{alertname='TidelineBrokerDown', alertstate='firing', id='" + victim + "'}";
            Eventually.check(() -> assertThat(prometheus.query(brokerDown)).isEmpty());

            cluster.kill(victim);

            Eventually.check(() -> {
                assertThat(prometheus.query(brokerDown)).hasSize(1);
                assertThat(prometheus.query("ALERTS{alertname='TidelineUnderReplicated', alertstate='firing'}"))
                        .hasSize(1);
                assertThat(prometheus.query("sum(kafka_brokers)")).containsExactly(2.0);
                assertThat(prometheus.query("sum(kafka_topic_partition_in_sync_replica{topic='" + topic.name() + "'})"))
                        .containsExactly(6.0);
                assertThat(prometheus.query("sum(increase(tideline_leader_elections_total[10m])) > 0"))
                        .hasSize(1);
            });
        }
    }

    @Test
    void thePageShowsAFailoverAndTheProbeKnowsWhoIsBehind() throws Exception {
        TestTopic topic =
                cluster.createTopic(NewTopic.named("watched").withPartitions(1).withReplicationFactor(2));
        topic.write("a", "b", "c");
        cluster.admin().setOffsets(HOSTILE, Map.of(topic.partition(0), 1L));
        int leader = topic.leaderOf(0);
        int successor = topic.followersOf(0)[0];

        try (Browser browser = Browser.start()) {
            browser.open("http://" + cluster.ports().http(successor) + "/");
            awaitTexts(browser, "#verdict", "Healthy");
            browser.type("#filter", "watched");
            awaitTexts(
                    browser,
                    "#partition-rows :is(.name, .leader, .gap, .watermark)",
                    "watched-0",
                    String.valueOf(leader),
                    "level",
                    "level",
                    "3");
            awaitTexts(browser, "#groups :is(.name, .lag)", HOSTILE, "2");
            assertThat(browser.texts("#groups .name *")).isEmpty();

            cluster.kill(leader);

            awaitTexts(
                    browser,
                    "#partition-rows :is(.condition, .leader, .isr .absent)",
                    "below min ISR",
                    String.valueOf(successor),
                    String.valueOf(leader));
            awaitTexts(browser, ".broker[data-tone=bad] h2", "Broker " + leader);
            assertThat(browser.texts("#changes").get(0)).contains("Broker " + leader + " is ");

            cluster.kill(successor);

            awaitTexts(browser, "#verdict", "Not answering");
            assertThat(browser.texts("#warning").get(0)).contains("Broker " + successor + " has not answered since");
            assertThat(browser.complaints()).isEmpty();
        }

        // Only the successor is known to have every record, so the old leader cannot catch up without it.
        cluster.start(leader);
        assertThat(Http.get(cluster, leader, "/health/ready").statusCode()).isEqualTo(200);
        assertThat(Http.get(cluster, leader, "/health/ready?in-sync").statusCode())
                .isEqualTo(503);
        cluster.start(successor);
        Eventually.check(() -> assertThat(
                        Http.get(cluster, leader, "/health/ready?in-sync").statusCode())
                .isEqualTo(200));
    }

    private static void awaitTexts(Browser browser, String selector, String... texts) {
        Eventually.check(() -> assertThat(browser.texts(selector))
                .as("%s, with %s", selector, browser.complaints())
                .containsExactly(texts));
    }

    private static List<String> dashboardQueries() throws IOException {
        JsonElement dashboard = JsonParser.parseString(Files.readString(MONITORING.resolve("dashboard.json")));
        List<String> queries = dashboard.getAsJsonObject().getAsJsonArray("panels").asList().stream()
                .flatMap(panel -> panel.getAsJsonObject().getAsJsonArray("targets").asList().stream())
                .map(target ->
                        target.getAsJsonObject().get("expr").getAsString().replace("$__rate_interval", "1m"))
                .toList();
        assertThat(queries).isNotEmpty();
        return queries;
    }

    private void promtool(String verb, String noun, String file) throws IOException, InterruptedException {
        var builder = new ProcessBuilder(Prerequisites.program("promtool").toString(), verb, noun, file);
        try (Command command = Command.start(builder.directory(directory.toFile()))) {
            assertThat(command.finish())
                    .as("%s%s", command.output(), command.errors())
                    .isZero();
        }
    }
}
