package io.tideline.server.kafka;

import static io.tideline.server.kafka.Requests.only;
import static io.tideline.server.kafka.Requests.partitions;
import static io.tideline.server.kafka.Requests.readAt;
import static io.tideline.server.kafka.TestCluster.describe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Broker 1 is the controller, and always runs. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ThreeBrokersTest {
    @AutoClose
    private TestCluster cluster;

    @AutoClose
    private Admin admin;

    @BeforeAll
    void start(@TempDir Path dir) throws Exception {
        cluster = TestCluster.start(dir, 3, Map.of("auto.create.topics.enable", "true", "log.retention.hours", "2"));
        admin = cluster.admin();
    }

    @Test
    void aFollowerServesADebuggingClientAndWakesItsFetch() throws Exception {
        Requests topic = Requests.create(cluster, "inspected", List.of(List.of(2, 3, 1)));
        try (Wire leader = cluster.connect(2);
                Wire follower = cluster.connect(3)) {
            // Every replica has a role once a write is acknowledged.
            leader.call(topic.produce(0, "first"), 13);
            follower.send(
                    topic.fetch(readAt(0, 1)).setReplicaId(-2).setMinBytes(1).setMaxWaitMs(500_000), 12);

            leader.call(topic.produce(0, "second"), 13);

            assertThat(Requests.values(follower.<FetchResponseData>receive())).containsExactly("second");
            assertThat(errorOf(follower, topic.fetch(readAt(0, 0)))).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
        }
    }

    // K5
    @Test
    void afterAnElectionTheOldLeaderNamesTheNewOneAndEpochsAreFenced() throws Exception {
        Requests topic = Requests.create(cluster, "moved", List.of(List.of(2, 3, 1)));
        try (Wire first = cluster.connect(2)) {
            first.call(topic.produce(0, "in epoch 0"), 13);
        }
        cluster.stop(2);
        cluster.start(2);
        TestCluster.until(() -> stateOf(topic).isrNodes().size() == 3);
        int oldEpoch = stateOf(topic).leaderEpoch();

        try (Wire old = cluster.connect(3);
                Wire parked = cluster.connect(3);
                Wire next = cluster.connect(2)) {
            parked.send(
                    topic.fetch(readAt(0, 1).setCurrentLeaderEpoch(oldEpoch)).setMaxWaitMs(500_000), 16);
            var election = admin.electLeaders(ElectionType.PREFERRED, Set.of(new TopicPartition("moved", 0)));
            assertThat(election.partitions().get().values()).containsExactly(Optional.empty());
            assertThat(partitions(parked.receive()).get(0).errorCode()).isEqualTo(Errors.FENCED_LEADER_EPOCH.code());
            TestCluster.until(
                    () -> cluster.topic(3, "moved").partitions().get(0).leaderId() == 2);
            cluster.awaitTopic("moved");
            int epoch = stateOf(topic).leaderEpoch();

            ProduceResponseData write = old.call(topic.produce(0, "misdirected"), 10);
            assertThat(only(write).errorCode()).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER.code());
            assertThat(only(write).currentLeader().leaderEpoch()).isEqualTo(epoch);
            assertThat(write.nodeEndpoints().find(2).port())
                    .isEqualTo(cluster.ports(2).kafka());
            FetchResponseData stale = old.call(topic.fetch(readAt(0, 0).setCurrentLeaderEpoch(oldEpoch)), 16);
            assertThat(partitions(stale).get(0).currentLeader().leaderId()).isEqualTo(2);
            assertThat(stale.nodeEndpoints().find(2).port())
                    .isEqualTo(cluster.ports(2).kafka());
            assertThat(errorOf(old, topic.fetch(readAt(0, 0)))).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
            assertThat(errorOf(next, topic.fetch(readAt(0, 0).setCurrentLeaderEpoch(epoch + 1))))
                    .isEqualTo(Errors.UNKNOWN_LEADER_EPOCH);

            next.call(topic.produce(0, "a", "b"), 13);
            var diverged = next.fetch(topic.fetch(readAt(0, 2).setLastFetchedEpoch(0)), 12)
                    .get(0);
            assertThat(diverged.divergingEpoch().endOffset()).isEqualTo(1);
            assertThat(Stream.of(0, epoch, epoch + 1)
                            .map(asked -> next.<OffsetForLeaderEpochResponseData>call(topic.endOfEpoch(asked), 4))
                            .map(answer -> answer.topics()
                                    .find("moved")
                                    .partitions()
                                    .get(0)
                                    .endOffset()))
                    .containsExactly(1L, 3L, -1L);
        }
    }

    @Test
    void fetchThatClaimsToBeAReplicaGetsNothingUncommitted() throws IOException {
        Requests topic = Requests.create(cluster, "short", List.of(List.of(1, 3)));
        try (Wire wire = cluster.connect(1)) {
            wire.call(topic.produce(0, "committed"), 13);
            cluster.stop(3);
            TestCluster.until(() ->
                    wire.errorOf(topic.produce(0, -1, TestBatches.of("refused")), 13) == Errors.NOT_ENOUGH_REPLICAS);
            assertThat(wire.errorOf(topic.produce(0, 1, TestBatches.of("uncommitted")), 13))
                    .isEqualTo(Errors.NONE);

            assertThat(wire.values(topic.fetch(readAt(0, 0)).setReplicaId(3), 12))
                    .containsExactly("committed");
        } finally {
            cluster.start(3);
        }
    }

    @Test
    void eachListenerIsToldItsOwnAddresses() {
        try (Wire outside = new Wire(cluster.ports(2).outside())) {
            MetadataResponseData metadata = outside.call(new MetadataRequestData(), 13);

            assertThat(metadata.brokers())
                    .hasSize(3)
                    .allSatisfy(broker -> assertThat(broker.host() + ":" + broker.port())
                            .isEqualTo("localhost:"
                                    + cluster.ports(broker.nodeId()).outside()));
        }
    }

    @Test
    void anyBrokerCreatesATopicThatIsAskedAboutUnlessTheClientForbidsIt() {
        var request = new MetadataRequestData().setTopics(List.of(new MetadataRequestTopic().setName("auto")));
        try (Wire wire = cluster.connect(2)) {
            MetadataResponseData forbidden = wire.call(request.setAllowAutoTopicCreation(false), 13);
            assertThat(forbidden.topics().find("auto").errorCode()).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());

            wire.call(request.setAllowAutoTopicCreation(true), 13);
        }
        assertThat(cluster.topic(1, "auto").partitions()).hasSize(1);
    }

    @Test
    void settingsChangeThroughAnyBrokerAndSayWhereTheyComeFrom() throws Exception {
        Requests.create(cluster, "tuned", List.of(List.of(1)));
        var tuned = new ConfigResource(ConfigResource.Type.TOPIC, "tuned");
        admin.incrementalAlterConfigs(Map.of(
                        tuned,
                        List.of(
                                new AlterConfigOp(new ConfigEntry("retention.ms", "5000"), AlterConfigOp.OpType.SET),
                                new AlterConfigOp(
                                        new ConfigEntry("cleanup.policy", "compact"), AlterConfigOp.OpType.APPEND))))
                .all()
                .get();
        TestCluster.until(() -> describe(admin, tuned, "cleanup.policy").value().equals("delete,compact"));
        assertThat(describe(admin, tuned, "retention.ms").synonyms())
                .extracting(synonym -> synonym.name() + "=" + synonym.value())
                .containsExactly("retention.ms=5000", "log.retention.hours=2", "log.retention.hours=168");

        var replace = new AlterConfigsRequestData();
        replace.resources()
                .add(new AlterConfigsResource().setResourceType((byte) 2).setResourceName("tuned"));
        try (Wire notController = cluster.connect(2)) {
            assertThat(notController
                            .<AlterConfigsResponseData>call(replace, 2)
                            .responses()
                            .get(0)
                            .errorCode())
                    .isZero();
        }

        TestCluster.until(() -> describe(admin, tuned, "retention.ms").value().equals("7200000"));
        assertThat(describe(admin, tuned, "retention.ms").source())
                .isEqualTo(ConfigEntry.ConfigSource.STATIC_BROKER_CONFIG);
        assertThat(describe(admin, tuned, "cleanup.policy").isDefault()).isTrue();
        assertThat(describe(admin, new ConfigResource(ConfigResource.Type.BROKER, "2"), "broker.id")
                        .value())
                .isEqualTo("2");
    }

    @Test
    void topicIsValidatedCreatedGrownDescribedInPagesAndDeletedById() throws Exception {
        var wanted = List.of(new NewTopic("life", 2, (short) 3));
        admin.createTopics(wanted, new CreateTopicsOptions().validateOnly(true))
                .all()
                .get();
        Uuid id = admin.createTopics(wanted).topicId("life").get();
        assertThatThrownBy(() -> admin.createTopics(wanted).all().get()).hasCauseInstanceOf(TopicExistsException.class);
        assertThatThrownBy(() -> admin.createPartitions(
                                Map.of("life", NewPartitions.increaseTo(3, List.of(List.of(1, 2, 9)))))
                        .all()
                        .get())
                .hasCauseInstanceOf(InvalidReplicaAssignmentException.class);

        admin.createPartitions(Map.of("life", NewPartitions.increaseTo(5)))
                .all()
                .get();

        var paged = new DescribeTopicsOptions().partitionSizeLimitPerResponse(2);
        TestCluster.until(() -> admin.describeTopics(List.of("life"), paged)
                        .allTopicNames()
                        .get()
                        .get("life")
                        .partitions()
                        .size()
                == 5);
        TestCluster.until(() -> admin.describeLogDirs(List.of(3)).allDescriptions().get().get(3).values().stream()
                .anyMatch(directory -> directory.replicaInfos().containsKey(new TopicPartition("life", 4))));
        admin.deleteTopics(TopicCollection.ofTopicIds(List.of(id))).all().get();
        TestCluster.until(() -> cluster.topic(1, "life") == null);
    }

    private MetadataResponsePartition stateOf(Requests topic) {
        return cluster.topic(1, topic.topic()).partitions().get(0);
    }

    private static Errors errorOf(Wire wire, FetchRequestData request) {
        return Errors.forCode(wire.fetch(request, 18).get(0).errorCode());
    }
}
