package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.tideline.client.NewTopic;
import io.tideline.client.PartitionDescription;
import io.tideline.client.Producer;
import io.tideline.it.fixture.OwnClusterTestBase;
import io.tideline.it.fixture.SteadyWriter;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.PartitionReassignment;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The procedures of docs/operations.md, through the command. */
@Tag("full")
class OperationsTest extends OwnClusterTestBase {
    @Test
    void liveSettingsAreChangedListedAndKeptOverARestart() throws Exception {
        startCluster(1, Map.of());
        tideline("cluster", "settings", "--set", "log.retention.ms=-1").succeeds();
        assertThat(tideline("cluster", "settings", "--broker", 1, "--set", "num.io.threads=9")
                        .result())
                .containsPattern("all +log.retention.ms +-1\\s+1 +num.io.threads +9 \\(no effect\\)");
        tideline("cluster", "settings", "--broker", 7, "--set", "log.retention.ms=1")
                .failsWith(1, "no broker 7");

        cluster.stop(1);
        cluster.start(1);

        assertThat(tideline("cluster", "settings", "--broker", 1, "--unset", "num.io.threads", "--format", "json")
                        .succeeds()
                        .json())
                .isEqualTo(JsonParser.parseString(
                        "{settings: [{broker: null, name: log.retention.ms, value: '-1', hasEffect: true}]}"));
    }

    @Test
    void aClusterIsRestartedGrownAndShrunkUnderLoadWithNoFailedSend() throws Exception {
        startCluster(4, Map.of());
        cluster.stop(4);
        wipe(4);
        TestTopic topic = create("orders", 4, 1);
        TestTopic ballast = create("ballast", 4, 3);
        fill(ballast);

        try (SteadyWriter writer = SteadyWriter.start(topic)) {
            writer.easeOff();
            tideline("topic", "alter", "orders", "--replication-factor", 3).succeeds();
            Eventually.check(() -> assertThat(topic.describe())
                    .allSatisfy(partition -> assertThat(partition.isr()).hasSize(3)));
            showProgress(writer);

            addTheFourthBrokerAndKillTheControllerInMidMove();
            assertThat(brokers(health(), "replicas")).containsExactly(6, 6, 6, 6);
            showProgress(writer);

            tideline("cluster", "drain", 1).succeeds();
            Eventually.check(() -> assertThat(topic.describe())
                    .map(PartitionDescription::leader)
                    .doesNotContain(OptionalInt.of(1)));
            for (int broker = 1; broker <= 4; broker++) {
                cluster.stop(broker);
                cluster.start(broker);
                tideline("cluster", "health", "--wait").succeeds();
            }
            assertThat(brokers(health(), "leaders")).startsWith(0);
            tideline("cluster", "undrain", 1).succeeds();
            showProgress(writer);

            cluster.kill(2);
            assertThat(illHealth()).contains("Broker 2");
            wipe(2);
            cluster.start(2);
            tideline("cluster", "health", "--wait").succeeds();
            showProgress(writer);

            tideline("cluster", "decommission", 1).succeeds();
            assertThat(cluster.home(1).data()).isDirectoryNotContaining("glob:**/{orders,ballast}-?");
            cluster.stop(1);
            assertThat(brokers(health(), "replicas")).containsExactly(8, 8, 8);
            tideline("cluster", "decommission", 2).failsWith(1, "needs 3 replicas");

            writer.awaitProgress();
            writer.finishAndVerify();
        }
        topic.awaitIdenticalReplicas();
        ballast.awaitIdenticalReplicas();
    }

    @Test
    void anOperatorRevivesAPartitionWhoseOnlyReplicaIsGoneForGood() throws Exception {
        startCluster(3, Map.of());
        TestTopic topic = create("orders", 1, 1);
        topic.write("lost with its broker");
        int gone = topic.leaderOf(0);
        int successor = gone % 3 + 1;
        tideline("cluster", "drain", gone).failsWith(1, "not safe to stop");
        tideline("cluster", "elect-unclean", "orders").failsWith(1, "Nothing was changed");

        cluster.stop(gone);
        Eventually.check(() -> assertThat(illHealth()).contains("Without a leader: 1 partition (orders-0)"));
        tideline("cluster", "elect-unclean", "orders", "--accept-data-loss").failsWith(1, "no live replica");

        var partition = new TopicPartition("orders", 0);
        try (Admin kafka = Admin.create(
                Map.of("bootstrap.servers", cluster.ports().kafka(successor).toString()))) {
            kafka.alterPartitionReassignments(
                            Map.of(partition, Optional.of(new NewPartitionReassignment(List.of(successor)))))
                    .all()
                    .get(60, TimeUnit.SECONDS);
            PartitionReassignment move = kafka.listPartitionReassignments()
                    .reassignments()
                    .get(60, TimeUnit.SECONDS)
                    .get(partition);
            assertThat(move.addingReplicas()).containsExactly(successor);
            assertThat(move.removingReplicas()).containsExactly(gone);
        }
        tideline("cluster", "elect-unclean", "orders").failsWith(2, "--accept-data-loss");
        tideline("cluster", "elect-unclean", "orders", "--accept-data-loss").succeeds();
        tideline("cluster", "decommission", gone).succeeds();
        tideline("topic", "alter", "orders", "--partitions", 2).succeeds();
        assertThat(illHealth()).contains("Unclean election: 1 partition (orders-0)");
        tideline("cluster", "clear-incidents").succeeds();

        assertThat(health().get("partitions").getAsInt()).isEqualTo(2);
        assertThat(topic.values(0)).isEmpty();
    }

    private void addTheFourthBrokerAndKillTheControllerInMidMove() throws Exception {
        cluster.start(4);
        assertThat(tideline("cluster", "rebalance", "--dry-run").result()).contains("orders", "ballast");
        assertThat(brokers(health(), "replicas")).containsExactly(8, 8, 8, 0);

        tideline("cluster", "rebalance", "--throttle", "64KiB", "--detach").succeeds();
        assertThat(health().get("moving").getAsInt()).isPositive();
        int controller = cluster.controller();
        cluster.kill(controller);
        cluster.start(controller);
        tideline("cluster", "rebalance").succeeds();
    }

    /** Enough in each partition to keep a move at the lowest throttle going for over a minute. */
    private void fill(TestTopic topic) {
        try (Producer producer = cluster.producer(Map.of())) {
            TestTopic.sendAll(producer, IntStream.range(0, 400).mapToObj(n -> topic.record(n % 4, "x".repeat(50_000))));
        }
    }

    private static void showProgress(SteadyWriter writer) {
        writer.awaitProgress();
        writer.easeOff();
    }

    private TestTopic create(String name, int partitions, int replicas) {
        return cluster.createTopic(
                NewTopic.named(name).withPartitions(partitions).withReplicationFactor(replicas));
    }

    private void wipe(int broker) throws IOException {
        MoreFiles.deleteRecursively(cluster.home(broker).data(), RecursiveDeleteOption.ALLOW_INSECURE);
    }

    private JsonObject health() throws Exception {
        return tideline("cluster", "health", "--wait", "--format", "json").jsonResult();
    }

    private static List<Integer> brokers(JsonObject health, String field) {
        return health.getAsJsonArray("brokers").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .map(broker -> broker.get(field).getAsInt())
                .toList();
    }
}
