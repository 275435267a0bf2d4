package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.AclBinding;
import io.tideline.client.Admin;
import io.tideline.client.BrokerHealth;
import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.LiveSetting;
import io.tideline.client.Producer;
import io.tideline.client.ReplicaMove;
import io.tideline.client.Serde;
import io.tideline.client.TidelineException;
import io.tideline.client.TypedTopic;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The settings and calls of the Java client that need a real broker's part. */
@Tag("full")
class JavaClientTest extends SharedClusterTestBase {
    private static final Duration LONG = Duration.ofSeconds(30);

    @Test
    void aFetchWaitsForMinBytesOrForItsTime() {
        TestTopic topic = cluster.createTopic(2);
        var texts = new TypedTopic<>(topic.name(), Serde.STRING, Serde.STRING);
        try (Producer producer =
                        Producer.create(cluster.clientSettings(Map.of()), (name, key, value, count) -> count - 1);
                Consumer patient = reader(topic, "120000");
                Consumer hasty = reader(topic, "1200")) {
            producer.send(texts.record("k", "small")).join();

            assertThat(hasty.poll(LONG)).map(texts::valueOf).containsExactly("small");
            assertThat(patient.poll(Duration.ofMillis(1_500))).isEmpty();

            producer.send(texts.record("k", "x".repeat(5_000))).join();
            assertThat(patient.poll(LONG)).map(ConsumerRecord::offset).containsExactly(0L, 1L);
        }
    }

    private Consumer reader(TestTopic topic, String maxWaitMs) {
        Consumer consumer = cluster.consumer(
                Map.of("fetch.min.bytes", "5000", "fetch.max.wait.ms", maxWaitMs, "auto.offset.reset", "earliest"));
        consumer.assign(List.of(topic.partition(1)));
        return consumer;
    }

    @Test
    void aMemberIsRemovedAfterItsOwnSessionTimeoutWhichTheBrokerBounds() {
        TestTopic topic = cluster.createTopic(1);
        topic.write("a");
        try (Consumer refused = member(topic, "5")) {
            assertThatThrownBy(() -> refused.poll(LONG))
                    .isInstanceOf(TidelineException.class)
                    .hasMessageContaining("session.timeout.ms must be from 6000");
        }
        try (Consumer member = member(topic, "6000")) {
            assertThat(member.poll(LONG)).hasSize(1);
        }

        assertThat(cluster.admin().describeGroup(topic.name()).memberCount()).isOne();
        // This is below the broker's own session timeout.
        Awaitility.await()
                .atMost(LONG)
                .until(() -> cluster.admin().describeGroup(topic.name()).memberCount() == 0);
    }

    private Consumer member(TestTopic topic, String sessionTimeoutMs) {
        Consumer consumer = cluster.consumer(Map.of(
                "group.id",
                topic.name(),
                "group.instance.id",
                "only",
                "session.timeout.ms",
                sessionTimeoutMs,
                "auto.offset.reset",
                "earliest"));
        consumer.subscribe(List.of(topic.name()));
        return consumer;
    }

    @Test
    void adminGrowsAndMovesPartitionsAndDrainsABroker() {
        Admin admin = cluster.admin();
        TestTopic topic = cluster.createTopic(1);
        admin.increasePartitions(topic.name(), 2);
        List<ReplicaMove> moves = admin.planReplicationFactor(topic.name(), 2);
        assertThat(moves).map(ReplicaMove::partition).containsExactlyInAnyOrder(topic.partition(0), topic.partition(1));

        admin.startMoves(
                moves.stream()
                        .map(move -> new ReplicaMove(move.partition(), move.from(), List.of(1, 2)))
                        .toList(),
                OptionalLong.empty());
        admin.awaitMoves(health -> {});
        Eventually.check(() -> assertThat(topic.describe())
                .hasSize(2)
                .allMatch(partition -> partition.replicas().equals(List.of(1, 2))));

        try {
            assertThat(admin.drain(1)).get().asString().contains("writes would stop");
            Eventually.check(() -> assertThat(admin.describeHealth().brokers())
                    .filteredOn(BrokerHealth::isDrained)
                    .singleElement()
                    .matches(broker -> broker.id() == 1 && broker.leaders() == 0));
        } finally {
            admin.undrain(1);
        }
        assertThatThrownBy(() -> admin.drain(9))
                .isInstanceOf(TidelineException.class)
                .hasMessageContaining("9");
    }

    @Test
    void adminStoresSettingsUsersAndEveryKindOfAcl() {
        Admin admin = cluster.admin();
        List<AclBinding> acls = Stream.of(AclBinding.Operation.values())
                .flatMap(operation -> Stream.of(AclBinding.ResourceType.values())
                        .map(type -> AclBinding.allow("User:app", operation, type, AclBinding.CLUSTER_NAME)))
                .toList();

        admin.alterBrokerSettings(2, Map.of("log.retention.ms", "-1"), Set.of());
        admin.setPassword("app", "secret");
        admin.createAcls(acls);

        assertThat(admin.listBrokerSettings())
                .contains(new LiveSetting(OptionalInt.of(2), "log.retention.ms", "-1", true));
        assertThat(admin.describeAccess().users()).containsEntry("app", List.of("SCRAM-SHA-256", "SCRAM-SHA-512"));
        assertThat(admin.describeAccess().acls()).containsAll(acls);

        admin.alterBrokerSettings(2, Map.of(), Set.of("log.retention.ms"));
        admin.deleteUser("app");
        admin.deleteUser("app");
        admin.deleteAcls(acls);

        assertThat(admin.listBrokerSettings())
                .noneMatch(setting -> setting.broker().equals(OptionalInt.of(2)));
        assertThat(admin.describeAccess().users()).doesNotContainKey("app");
        assertThat(admin.describeAccess().acls()).doesNotContainAnyElementsOf(acls);
    }
}
