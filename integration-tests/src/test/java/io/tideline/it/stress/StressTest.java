package io.tideline.it.stress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Verdict;
import io.tideline.chaos.workload.FinalLogs;
import io.tideline.chaos.workload.Workload;
import io.tideline.chaos.workload.bank.BankWorkload;
import io.tideline.chaos.workload.group.GroupWorkload;
import io.tideline.chaos.workload.records.RecordsWorkload;
import io.tideline.client.NewTopic;
import io.tideline.client.TopicPartition;
import io.tideline.it.fixture.KafkaLoad;
import io.tideline.it.fixture.TestCluster;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Three brokers with eight loops each, under both protocols' clients while leaders move. The load runs for {@code
 * -Dtideline.stress.seconds}, in rounds. Each round checks and then deletes its topics, so a long run needs no more disk
 * or memory than a short one.
 */
@Tag("full")
class StressTest {
    private static final long SECONDS = Long.getLong("tideline.stress.seconds", 20);
    private static final long MAX_ROUND_SECONDS = 60;
    private static final String SEGMENT_BYTES = "16384";
    private static final Map<String, String> SETTINGS = Map.of(
            "num.network.threads", "8",
            "log.segment.bytes", SEGMENT_BYTES,
            "log.cleaner.threads", "2",
            "offsets.topic.num.partitions", "4",
            "transaction.state.log.num.partitions", "4",
            "group.initial.rebalance.delay.ms", "0",
            "auto.create.topics.enable", "false",
            "zookeeper.session.timeout.ms", "18000");

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // Every wait within it has a limit of its own.
    void everyAckedRecordIsStoredOnceAndNoBrokerFalters(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws Exception {
        try (TestCluster cluster = TestCluster.start(directory.resolve("cluster"), 3, SETTINGS)) {
            for (long done = 0; done < SECONDS; done += MAX_ROUND_SECONDS) {
                Path histories = Files.createDirectory(directory.resolve("histories"));
                try {
                    runRound(cluster, Duration.ofSeconds(Math.min(MAX_ROUND_SECONDS, SECONDS - done)), histories, done);
                } finally {
                    // A broker's own complaint says more than what a client made of it.
                    assertNoBrokerFaltered(cluster);
                }
                cluster.deleteTopics();
                MoreFiles.deleteRecursively(histories);
            }
            assertNoBrokerFaltered(cluster);
        }
    }

    private static void runRound(TestCluster cluster, Duration length, Path histories, long seed) throws Exception {
        List<Workload> workloads = List.of(new RecordsWorkload("all"), new BankWorkload(seed), new GroupWorkload());
        List<TopicPartition> partitions = createTopics(cluster, workloads);
        History history = History.beginningNow(length);
        var site = new Workload.Site(Map.of("bootstrap.servers", cluster.grpcServers()), histories, history);
        try (Closer closer = Closer.create();
                KafkaLoad kafka = KafkaLoad.start(cluster);
                CleanupLoad cleanup = new CleanupLoad(cluster, seed)) {
            for (Workload workload : workloads) {
                closer.register(workload::close);
                workload.start(site);
            }
            try (AdminLoad admin = new AdminLoad(cluster, seed)) {
                await().during(length).atMost(length.plus(Eventually.PATIENCE)).until(() -> true);
                admin.finish();
                System.out.printf(
                        "From second %d: %d gRPC records acked, %s, %s%n",
                        seed, history.traffic().acked(), cleanup, admin);
            }
            kafka.awaitProgress();
            kafka.finish();
            cleanup.finish();
            for (Workload workload : workloads) {
                workload.finish(Eventually.PATIENCE);
            }
            kafka.verifyStored();
            checkFiles(cluster, workloads, partitions, history);
        }
        assertThat(history.verdict().failures()).isEmpty();
    }

    private static List<TopicPartition> createTopics(TestCluster cluster, List<Workload> workloads) {
        List<TopicPartition> partitions = new ArrayList<>();
        for (Workload workload : workloads) {
            for (NewTopic topic : workload.topics()) {
                Map<String, String> settings = new HashMap<>(topic.settings());
                settings.put("segment.bytes", SEGMENT_BYTES);
                cluster.admin()
                        .createTopic(topic.withSettings(settings))
                        .partitions()
                        .forEach(created -> partitions.add(new TopicPartition(topic.name(), created.partition())));
            }
        }
        return partitions;
    }

    private static void checkFiles(
            TestCluster cluster, List<Workload> workloads, List<TopicPartition> partitions, History history)
            throws IOException {
        Map<Integer, Path> directories = new HashMap<>();
        cluster.ports()
                .brokerIds()
                .forEach(id -> directories.put(id, cluster.home(id).data()));
        var logs = new FinalLogs(directories, history.timeline());
        // A follower that was outside the ISR may still be catching up.
        Eventually.check(() -> {
            var comparison = new Verdict();
            partitions.forEach(partition -> logs.compareReplicas(partition, comparison));
            assertThat(comparison.failures()).isEmpty();
        });
        for (Workload workload : workloads) {
            workload.check(logs);
        }
    }

    /** A broker that was fenced joins again, in a new epoch. */
    private static void assertNoBrokerFaltered(TestCluster cluster) throws IOException {
        assertThat(cluster.takeNotices()).isEmpty();
        for (int broker : cluster.ports().brokerIds()) {
            try (var lines = Files.lines(cluster.home(broker).log())) {
                assertThat(lines.filter(line -> line.matches(".*(\\bERROR\\b|AssertionError| joined cluster ).*")))
                        .as("errors and admissions in %s", cluster.home(broker).log())
                        .singleElement()
                        .asString()
                        .contains(" joined cluster ");
            }
        }
        assertThat(cluster.admin().describeCluster().brokers())
                .hasSize(cluster.ports().brokers());
    }
}
