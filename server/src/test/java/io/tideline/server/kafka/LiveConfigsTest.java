package io.tideline.server.kafka;

import static io.tideline.server.kafka.TestCluster.describe;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.APPEND;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.DELETE;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.SET;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.DEFAULT_CONFIG;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.DYNAMIC_BROKER_CONFIG;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.STATIC_BROKER_CONFIG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListConfigResourcesOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionReplica;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.ReplicaNotAvailableException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Kafka's Admin client changes live settings through broker 2, which is not the controller. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LiveConfigsTest {
    private static final ConfigResource ALL = new ConfigResource(ConfigResource.Type.BROKER, "");
    private static final ConfigResource SECOND = new ConfigResource(ConfigResource.Type.BROKER, "2");

    @AutoClose
    private TestCluster cluster;

    @AutoClose
    private Admin admin;

    @BeforeAll
    void start(@TempDir Path dir) throws Exception {
        cluster = TestCluster.start(
                dir, 2, Map.of("log.retention.bytes", "900000", "group.consumer.min.heartbeat.interval.ms", "700"));
        admin = cluster.admin();
    }

    @Test
    void aBrokerListsItsValuesInOrderOfPrecedence() throws Exception {
        alter(ALL, SET, "log.retention.bytes", "700000");
        alter(SECOND, SET, "log.retention.bytes", "800000");

        ConfigEntry entry = describe(admin, SECOND, "log.retention.bytes");
        assertThat(entry.value()).isEqualTo("800000");
        assertThat(entry.isReadOnly()).isFalse();
        assertThat(entry.synonyms())
                .extracting(ConfigEntry.ConfigSynonym::source)
                .containsExactly(
                        DYNAMIC_BROKER_CONFIG, DYNAMIC_DEFAULT_BROKER_CONFIG, STATIC_BROKER_CONFIG, DEFAULT_CONFIG);
        assertThat(describe(admin, SECOND, "broker.id").isReadOnly()).isTrue();
        assertThat(describe(admin, SECOND, "inter.broker.protocol.version").value())
                .startsWith("4.4");

        alter(SECOND, DELETE, "log.retention.bytes", null);
        assertThat(describe(admin, SECOND, "log.retention.bytes").value()).isEqualTo("700000");
    }

    @Test
    void aListGrowsFromTheValueInEffect() throws Exception {
        alter(SECOND, APPEND, "log.cleanup.policy", "compact");

        assertThat(describe(admin, SECOND, "log.cleanup.policy").value()).isEqualTo("delete,compact");
        alter(SECOND, DELETE, "log.cleanup.policy", null);
    }

    @Test
    void aSecuritySettingOrATypoIsRefused() {
        assertThatThrownBy(() -> alter(SECOND, SET, "listener.name.outside.ssl.key.password", "hunter2"))
                .hasCauseInstanceOf(InvalidRequestException.class)
                .hasMessageContaining("restart")
                .hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> alter(ALL, SET, "log.retension.ms", "1"))
                .hasMessageContaining("Did you mean 'log.retention.ms'");
    }

    @Test
    void aLoggerTakesALevelAndThenItsParentsAgain() throws Exception {
        var loggers = new ConfigResource(ConfigResource.Type.BROKER_LOGGER, "2");
        Logger logger = LoggerFactory.getLogger(LiveConfigsTest.class);
        String inherited = describe(admin, loggers, logger.getName()).value();

        alter(loggers, SET, logger.getName(), "TRACE");
        assertThat(logger.isTraceEnabled()).isTrue();
        assertThat(describe(admin, loggers, logger.getName()).value()).isEqualTo("TRACE");

        alter(loggers, DELETE, logger.getName(), null);
        assertThat(describe(admin, loggers, logger.getName()).value()).isEqualTo(inherited);
        assertThatThrownBy(() -> alter(loggers, SET, "kafka.nothing", "INFO"))
                .hasCauseInstanceOf(InvalidConfigurationException.class);
    }

    @Test
    void noLevelMakesALibraryLogTheHeadersThatCarryPasswords() throws Exception {
        var loggers = new ConfigResource(ConfigResource.Type.BROKER_LOGGER, "2");
        String before = describe(admin, loggers, "root").value();
        try (BrokerLog log = BrokerLog.open()) {
            alter(loggers, SET, "root", "DEBUG");
            alter(loggers, SET, "io.grpc.netty.NettyServerHandler", "TRACE");
            Requests.create(cluster, "forwarded", List.of(List.of(1, 2)));

            assertThat(log.about("HEADERS")).isEmpty();
            assertThat(LoggerFactory.getLogger("org.apache.zookeeper.ClientCnxn")
                            .isDebugEnabled())
                    .isFalse();
        } finally {
            alter(loggers, SET, "root", before);
            alter(loggers, DELETE, "io.grpc.netty.NettyServerHandler", null);
        }
    }

    @Test
    void aThrottledMoveWaitsUntilItsThrottleIsCleared() throws Exception {
        Requests topic = Requests.create(cluster, "slow", List.of(List.of(1)));
        try (Wire leader = cluster.connect(1)) {
            for (int i = 0; i < 5; i++) {
                leader.call(topic.produce(0, "x".repeat(10_000)), 13);
            }
        }
        var partition = new TopicPartition("slow", 0);
        String directory = admin.describeLogDirs(List.of(2))
                .allDescriptions()
                .get()
                .get(2)
                .keySet()
                .iterator()
                .next();
        var placement = Map.of(new TopicPartitionReplica("slow", 0, 2), directory);
        assertThatThrownBy(() -> admin.alterReplicaLogDirs(placement).all().get())
                .hasCauseInstanceOf(ReplicaNotAvailableException.class);
        alter(
                new ConfigResource(ConfigResource.Type.TOPIC, "slow"),
                SET,
                "follower.replication.throttled.replicas",
                "0:2");
        alter(SECOND, SET, "follower.replication.throttled.rate", "1");

        admin.alterPartitionReassignments(Map.of(partition, Optional.of(new NewPartitionReassignment(List.of(2)))))
                .all()
                .get();
        TestCluster.until(() -> bytesOnSecond(directory, partition) > 0);
        admin.alterReplicaLogDirs(placement).all().get();
        assertThat(bytesOnSecond(directory, partition)).isLessThan(20_000);
        assertThat(admin.listPartitionReassignments().reassignments().get()).containsKey(partition);

        alter(SECOND, DELETE, "follower.replication.throttled.rate", null);
        TestCluster.until(
                () -> admin.listPartitionReassignments().reassignments().get().isEmpty());
        assertThat(bytesOnSecond(directory, partition)).isGreaterThan(50_000);
    }

    @Test
    void aGroupIsListedAndItsMembersGetItsHeartbeatInterval() throws Exception {
        var group = new ConfigResource(ConfigResource.Type.GROUP, "brisk");
        assertThat(describe(admin, group, "consumer.heartbeat.interval.ms").value())
                .isEqualTo("5000");

        alter(group, SET, "consumer.heartbeat.interval.ms", "700");

        TestCluster.until(
                () -> admin.listConfigResources(Set.of(ConfigResource.Type.GROUP), new ListConfigResourcesOptions())
                        .all()
                        .get()
                        .contains(group));
        var join = new ConsumerGroupHeartbeatRequestData()
                .setGroupId("brisk")
                .setMemberId("first")
                .setRebalanceTimeoutMs(60_000)
                .setSubscribedTopicNames(List.of("any"))
                .setTopicPartitions(List.of());
        try (Wire first = cluster.connect(1);
                Wire second = cluster.connect(2)) {
            TestCluster.until(() -> {
                first.call(new FindCoordinatorRequestData().setKey("brisk"), 0);
                return Stream.of(first, second)
                        .map(wire -> wire.<ConsumerGroupHeartbeatResponseData>call(join, 1))
                        .anyMatch(answer -> answer.heartbeatIntervalMs() == 700);
            });
        }
    }

    @ParameterizedTest
    @CsvSource({
        "consumer.session.timeout.ms, 44999",
        "consumer.session.timeout.ms, 60001",
        "consumer.heartbeat.interval.ms, 699",
        "consumer.heartbeat.interval.ms, 15001",
        "share.session.timeout.ms, 50000",
        "streams.session.timeout.ms, 50000"
    })
    void aGroupTakesOnlyConsumerSettingsWithinTheBrokersBounds(String name, String value) {
        assertThatThrownBy(() -> alter(new ConfigResource(ConfigResource.Type.GROUP, "bounded"), SET, name, value))
                .hasCauseInstanceOf(InvalidConfigurationException.class)
                .hasMessageContaining(name);
    }

    private long bytesOnSecond(String directory, TopicPartition partition) throws Exception {
        var replica = admin.describeLogDirs(List.of(2))
                .allDescriptions()
                .get()
                .get(2)
                .get(directory)
                .replicaInfos()
                .get(partition);
        return replica == null ? 0 : replica.size();
    }

    private void alter(ConfigResource resource, AlterConfigOp.OpType type, String name, String value) throws Exception {
        admin.incrementalAlterConfigs(Map.of(resource, List.of(new AlterConfigOp(new ConfigEntry(name, value), type))))
                .all()
                .get();
    }
}
