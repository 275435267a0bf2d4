package io.tideline.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.TidelineException.Code;
import io.tideline.client.fake.FakeBroker;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AdminTest extends ClientTestBase {
    @AutoClose
    private final Admin admin = Admin.create(cluster.settings());

    @Test
    void createsAltersListsAndDeletesTopics() {
        var created =
                admin.createTopic(NewTopic.named("orders").withPartitions(4).withSettings(Map.of("a", "1")));
        assertThat(created.partitions())
                .hasSize(4)
                .allMatch(partition -> partition.offsets().isPresent());
        assertThat(failureOf(() -> admin.createTopic(NewTopic.named("orders"))).code())
                .isEqualTo(Code.TOPIC_ALREADY_EXISTS);

        admin.alterTopic("orders", Map.of("b", "2"), Set.of("a"));
        assertThat(admin.listTopics())
                .singleElement()
                .extracting(TopicDescription::settings)
                .isEqualTo(Map.of("b", "2"));

        admin.deleteTopic("orders");
        assertThat(admin.listTopics()).isEmpty();
    }

    @Test
    void describesTheCluster() {
        ClusterDescription description = admin.describeCluster();
        assertThat(description.controller()).hasValue(2);
        assertThat(description.brokers()).extracting(BrokerDescription::id).containsExactly(1, 2, 3);
    }

    @Test
    void trimsAtTheLeader() {
        cluster.createTopic("orders", 3).get(2).append("a", "b", "c");
        assertThat(admin.trim(new TopicPartition("orders", 2), 1)).isEqualTo(1);
        assertThat(admin.trim(new TopicPartition("orders", 2))).isEqualTo(3);
    }

    @Test
    void describesATopicWhoseOtherLeadersAreDeadOrFrozen() {
        cluster.createTopic("orders", 3).get(2).append("a", "b");
        cluster.broker(1).freeze();
        cluster.broker(2).kill();

        List<PartitionDescription> partitions = admin.describeTopic("orders").partitions();

        assertThat(partitions)
                .extracting(partition -> partition.offsets().isPresent())
                .containsExactly(false, false, true);
        assertThat(partitions.get(2).offsets().orElseThrow().highWatermark()).isEqualTo(2);
    }

    @Test
    void namesAnUnknownOrInvalidTopic() {
        assertThat(failureOf(() -> admin.describeTopic("nope")).code()).isEqualTo(Code.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(failureOf(() -> admin.createTopic(NewTopic.named("../x"))).code())
                .isEqualTo(Code.INVALID_TOPIC_NAME);
    }

    @Test
    void doesNotWaitForABootstrapAddressThatHasNeverAnswered() {
        cluster.brokers().forEach(FakeBroker::kill);

        TidelineException failure = failureOf(admin::listTopics);

        assertThat(failure.code()).isEqualTo(Code.UNAVAILABLE);
        assertThat(failure).hasMessageContaining(cluster.broker(1).address() + " (connection refused)");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aDeadBrokerDoesNotHideWhyTheOthersRefuse(int dead) {
        cluster.broker(dead).kill();
        cluster.noCoordinator = new ApiException(ErrorCode.UNAVAILABLE, "Too few brokers are live.");

        try (Admin impatient = Admin.create(cluster.settings("default.api.timeout.ms=2000"))) {
            assertThat(failureOf(() -> impatient.describeGroup("billing")))
                    .hasMessageContaining("Too few brokers are live.");
        }
    }

    @Test
    void waitsForAClusterThatItHasSeenAndThenNamesTheCause() {
        try (Admin impatient = Admin.create(cluster.settings("default.api.timeout.ms=3000"))) {
            impatient.describeCluster();
            cluster.brokers().forEach(FakeBroker::kill);

            TidelineException failure = failureOf(impatient::listTopics);

            assertThat(failure.code()).isEqualTo(Code.TIMED_OUT);
            assertThat(failure).hasMessageContainingAll("default.api.timeout.ms", "connection refused");
        }
    }

    @Test
    void refusesBadSettingsAtOnce() {
        assertThat(failureOf(() -> Admin.create(Map.of()))).hasMessageContaining("bootstrap.servers is required");
        assertThat(failureOf(() -> Admin.create(Map.of("bootstrap.servers", "a b:1"))))
                .hasMessageContaining("host:port");
        assertThat(failureOf(() -> Producer.create(cluster.settings("linger.sm=5"))))
                .hasMessageContaining("Did you mean 'linger.ms'?");
        assertThat(failureOf(() -> Producer.create(cluster.settings("acks=1", "enable.idempotence=true"))))
                .hasMessageContaining("needs acks=all");
        assertThat(failureOf(() -> Consumer.create(cluster.settings("auto.offset.reset=first")))
                        .code())
                .isEqualTo(Code.INVALID_SETTING);
    }
}
