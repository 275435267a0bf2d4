package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class ManyOffsetsTest extends OneBroker {
    private static final int PARTITIONS = 99;
    private static final int GROUPS = 2_000;

    @Override
    Map<String, String> settings() {
        return Map.of("num.network.threads", "1");
    }

    @Test
    void aScrapeHasWholeGroupsUpToItsLimitAndCountsTheRest() throws Exception {
        cluster.awaitCoordinators();
        Requests.create(cluster, "wide", Collections.nCopies(PARTITIONS, List.of(1)));
        for (int group = 0; group < GROUPS; group++) {
            commit("job-" + group, PARTITIONS);
        }
        commit("small", 1);

        try (var bystander = new Bystander(cluster, topic)) {
            // Of 50,000 entries the small group takes 2, and 499 others take 100 each.
            await().atMost(Duration.ofSeconds(20))
                    .untilAsserted(() -> assertThat(get("/metrics").lines().filter(line -> line.contains("omitted{")))
                            .contains(
                                    "tideline_scrape_omitted{what=\"groups\"} 1501.0",
                                    "tideline_scrape_omitted{what=\"offsets\"} 148599.0"));
            long start = System.nanoTime();
            List<String> lines = get("/metrics").lines().toList();

            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(10));
            assertThat(lines.stream()
                            .filter(line -> line.startsWith("kafka_consumergroup_lag{"))
                            .count())
                    .isEqualTo(499 * PARTITIONS + 1);
            assertThat(lines.stream().filter(line -> line.startsWith("kafka_consumergroup_lag_sum{")))
                    .hasSize(500)
                    .anyMatch(line -> line.contains("\"small\""));
            bystander.assertUndisturbed();
        }
    }

    private void commit(String group, int partitions) {
        var offsets = new OffsetCommitRequestTopic()
                .setName("wide")
                .setPartitions(IntStream.range(0, partitions)
                        .mapToObj(index -> new OffsetCommitRequestPartition().setPartitionIndex(index))
                        .toList());
        OffsetCommitResponseData response =
                wire.call(new OffsetCommitRequestData().setGroupId(group).setTopics(List.of(offsets)), 8);
        assertThat(response.topics().get(0).partitions()).allMatch(partition -> partition.errorCode() == 0);
    }

    private String get(String path) throws IOException {
        try (InputStream body = URI.create(
                        "http://127.0.0.1:" + cluster.ports(1).http() + path)
                .toURL()
                .openStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
