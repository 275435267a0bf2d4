package io.tideline.it.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.KafkaLoad;
import io.tideline.it.fixture.OwnClusterTestBase;
import io.tideline.it.fixture.SteadyWriter;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.it.kafka.differential.Wire;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.process.JavaCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Three brokers of the last release, which {@code .ci/install} builds from git, become brokers of this build. */
@Tag("full")
class UpgradeTest extends OwnClusterTestBase {
    private static final int RELEASED_LEVEL = 1;

    private SteadyWriter writer;
    private KafkaLoad kafkaLoad;

    @Test
    void aRollingUpgradeUnderLoadFailsNoSendAndLosesNoRecord() throws Exception {
        JavaCommand release = lastRelease();
        Map<String, String> settings =
                Map.of("offsets.topic.num.partitions", "3", "transaction.state.log.num.partitions", "3");
        cluster = TestCluster.startOn(release, directory.resolve("cluster"), 3, settings);
        TestTopic topic = cluster.createTopic(3, Map.of("segment.bytes", "65536"));
        try (SteadyWriter ours = SteadyWriter.start(topic);
                KafkaLoad kafkas = KafkaLoad.start(cluster)) {
            writer = ours;
            kafkaLoad = kafkas;
            awaitProgress();

            int controller = cluster.controller();
            int first = controller % 3 + 1;
            int last = first % 3 + 1;
            upgradeAndTakeBack(first, release);
            killAndUpgrade(first);
            killAndUpgrade(controller);
            makeAnUpgradedBrokerTheController(last, release);
            killAndUpgradeTheLast(last);
            if (FeatureLevel.LATEST.number() > RELEASED_LEVEL) {
                tryTheReleaseAgain(release);
            }

            kafkaLoad.finish();
            writer.finishAndVerify();
            cluster.kill(1, 2, 3);
            cluster.start(1, 2, 3);
            clearTheOnlyIncident();

            assertThat(levelOnceHealthy()).isEqualTo(FeatureLevel.LATEST.number());
            writer.finishAndVerify();
            kafkaLoad.verifyStored();
            topic.awaitIdenticalReplicas();
            topic.write("after");
        }
    }

    @Test
    void anUpgradedBrokerForwardsAdminRequestsToAControllerOfTheRelease() throws Exception {
        cluster = TestCluster.startOn(lastRelease(), directory.resolve("cluster"), 2, Map.of());
        int upgraded = cluster.controller() % 2 + 1;
        cluster.stop(upgraded);
        cluster.start(upgraded);
        assertThat(cluster.controller()).isNotEqualTo(upgraded);
        var wire = new Wire(cluster.ports().kafka(upgraded));
        var create = new CreateTopicsRequestData();
        for (String name : List.of("kept", "deleted", "not legal")) {
            create.topics()
                    .add(new CreatableTopic().setName(name).setNumPartitions(1).setReplicationFactor((short) 2));
        }
        var grow = new CreatePartitionsRequestData();
        grow.topics()
                .add(new CreatePartitionsTopic().setName("kept").setCount(3).setAssignments(null));

        var created =
                (CreateTopicsResponseData) wire.exchange(create, (short) 7).orElseThrow();
        assertThat(wire.exchange(grow, (short) 3)).isPresent();
        assertThat(wire.exchange(new DeleteTopicsRequestData().setTopicNames(List.of("deleted")), (short) 5))
                .isPresent();
        wire.disconnect();

        assertThat(created.topics())
                .extracting(topic -> Errors.forCode(topic.errorCode()))
                .containsExactly(Errors.NONE, Errors.NONE, Errors.INVALID_TOPIC_EXCEPTION);
        Eventually.check(() -> assertThat(cluster.admin().listTopics())
                .singleElement()
                .satisfies(topic -> {
                    assertThat(topic.name()).isEqualTo("kept");
                    assertThat(topic.partitions()).hasSize(3);
                }));
    }

    private void upgradeAndTakeBack(int broker, JavaCommand release) throws Exception {
        cluster.stop(broker);
        cluster.start(broker);
        assertThat(levelOnceHealthy()).isEqualTo(RELEASED_LEVEL);
        awaitProgress();

        cluster.kill(broker);
        cluster.startOn(release, broker);
        assertThat(levelOnceHealthy()).isEqualTo(RELEASED_LEVEL);
    }

    private void killAndUpgrade(int broker) throws Exception {
        cluster.kill(broker);
        cluster.start(broker);
        assertThat(levelOnceHealthy()).isEqualTo(RELEASED_LEVEL);
        awaitProgress();
    }

    /** So that every run has an old broker follow what a new controller stores. */
    private void makeAnUpgradedBrokerTheController(int oldBroker, JavaCommand release) throws Exception {
        if (cluster.controller() == oldBroker) {
            cluster.stop(oldBroker);
            cluster.startOn(release, oldBroker);
            assertThat(levelOnceHealthy()).isEqualTo(RELEASED_LEVEL);
            awaitProgress();
        }
        assertThat(cluster.controller()).isNotEqualTo(oldBroker);
    }

    private void killAndUpgradeTheLast(int broker) throws Exception {
        cluster.kill(broker);
        Eventually.check(() -> assertThat(statusOf(broker)).isEqualTo("down"));
        awaitProgress();
        assertThat(health().get("featureLevel").getAsInt())
                .as("the level while only upgraded brokers run")
                .isEqualTo(RELEASED_LEVEL);

        cluster.start(broker);
        Eventually.check(() -> assertThat(levelOnceHealthy()).isEqualTo(FeatureLevel.LATEST.number()));
        awaitProgress();
    }

    private void tryTheReleaseAgain(JavaCommand release) throws Exception {
        cluster.stop(3);
        Map<Path, Long> before = segmentsOf(3);

        assertThatThrownBy(() -> cluster.startOn(release, 3))
                .hasMessageContaining("could not start")
                .hasMessageMatching("(?s).*(Upgrade this broker|Run the newer release).*");

        assertThat(segmentsOf(3)).isEqualTo(before).isNotEmpty();
        cluster.start(3);
        assertThat(levelOnceHealthy()).isEqualTo(FeatureLevel.LATEST.number());
        awaitProgress();
    }

    private void awaitProgress() {
        writer.awaitProgress();
        writer.easeOff();
        kafkaLoad.awaitProgress();
    }

    /** Brokers cannot tell that a crash of them all lost nothing, so the longest log leads. A follower may set aside an unacked tail. */
    private void clearTheOnlyIncident() throws Exception {
        Command recovered = runHealth("--wait=80s");
        recovered.finish();
        assertThat(recovered.json().getAsJsonObject().getAsJsonArray("problems"))
                .map(JsonElement::getAsString)
                .anyMatch(problem -> problem.startsWith("Unclean election"))
                .allMatch(problem -> problem.startsWith("Unclean election") || problem.contains("-truncated"));
        tideline("cluster", "clear-incidents").succeeds();
    }

    /** Waits as the procedure in docs/operations.md does. */
    private int levelOnceHealthy() throws IOException, InterruptedException {
        return runHealth("--wait=80s").jsonResult().get("featureLevel").getAsInt();
    }

    private String statusOf(int broker) throws IOException, InterruptedException {
        return health().getAsJsonArray("brokers")
                .get(broker - 1)
                .getAsJsonObject()
                .get("status")
                .getAsString();
    }

    private JsonObject health() throws IOException, InterruptedException {
        Command command = runHealth();
        command.finish();
        return command.json().getAsJsonObject();
    }

    private Command runHealth(String... options) throws IOException {
        ProcessBuilder builder =
                Command.builder(directory, "cluster", "health", "--format", "json", "-b", cluster.grpcServers());
        builder.command().addAll(List.of(options));
        return Command.start(builder);
    }

    /** The size of each. */
    private Map<Path, Long> segmentsOf(int broker) throws IOException {
        Map<Path, Long> sizes = new HashMap<>();
        try (Stream<Path> files = Files.walk(cluster.home(broker).data())) {
            for (Path segment :
                    files.filter(file -> file.toString().endsWith(".log")).toList()) {
                sizes.put(segment, Files.size(segment));
            }
        }
        return sizes;
    }

    private static JavaCommand lastRelease() throws IOException {
        Path named = Prerequisites.projectRoot().resolve("integration-tests/src/test/resources/released/commit");
        Path build = Prerequisites.projectRoot().resolve(".tideline/programs/release");
        Path built = build.resolve("commit");
        Prerequisites.require(
                Files.exists(built) && Files.mismatch(built, named) == -1,
                "%s is not a build of the commit in %s. Run .ci/install.".formatted(build, named));
        return new JavaCommand(build.resolve("lib/tideline.jar").toString(), List.of("-ea", "-XX:TieredStopAtLevel=1"));
    }
}
