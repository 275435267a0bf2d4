package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.AclBinding;
import io.tideline.client.AclBinding.ResourceType;
import io.tideline.client.Admin;
import io.tideline.client.Consumer;
import io.tideline.client.GroupDescription;
import io.tideline.client.NewTopic;
import io.tideline.client.Producer;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.ConnectionSettings;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.security.Credentials;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.v1.GetMetadataRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** An application that has rights on its own names only gets all its work done, and learns of nothing else. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LeastRightsTest {
    private static final Credentials APP = new Credentials("app", "the application's password");
    private static final String HIDDEN = "payroll";

    private DevSecurity security;
    private TestCluster cluster;
    private Admin operator;

    @BeforeAll
    void start(@TempDir Path directory) throws Exception {
        security = DevSecurity.prepare(new DevDirectory(directory));
        cluster = TestCluster.startSecure(directory, 1, security);
        operator = Admin.create(settingsOf(security.administrator()));
        cluster.admin().createTopic(NewTopic.named(HIDDEN));
        enroll(APP);
    }

    @AfterAll
    void stop() throws IOException {
        try (TestCluster stopping = cluster) {
            operator.close();
            assertThat(stopping.logOf(1)).doesNotContain("LEAK:", "\tat ");
        }
    }

    @Test
    void groupsAndTransactionsNeedNoRightOnTheInternalTopics() {
        TestTopic topic = ownTopic("app-work");
        topic.write("in");
        try (Consumer consumer = Consumer.create(settingsOf(
                        APP,
                        "group.id",
                        "app-workers",
                        "auto.offset.reset",
                        "earliest",
                        "enable.auto.commit",
                        "false"));
                Producer producer = Producer.create(settingsOf(APP, "transactional.id", "app-worker"));
                Admin admin = Admin.create(settingsOf(APP))) {
            consumer.subscribe(List.of(topic.name()));
            Eventually.get(() -> consumer.poll(Duration.ofMillis(50)), records -> !records.isEmpty());
            producer.beginTransaction();
            producer.send(topic.record(0, "out")).join();
            producer.sendOffsets(Map.of(topic.partition(0), 1L), consumer.membership());

            assertThat(cluster.admin().describeTransaction("app-worker").partitions())
                    .hasSize(2);
            assertThat(admin.describeTransaction("app-worker").partitions()).containsExactly(topic.partition(0));
            producer.commitTransaction();
            assertThat(admin.listGroups()).extracting(GroupDescription::name).contains("app-workers");
            assertThat(admin.listTransactions()).hasSize(1);
        }
    }

    @Test
    void aPatternRevealsNoTopicThroughTheGroupsDescription() throws Exception {
        TestTopic topic = ownTopic("app-matched");
        Map<String, Object> settings = kafkaSettings(APP);
        settings.putAll(Map.of("group.id", "app-curious", "group.protocol", "consumer"));
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
                var kafka = org.apache.kafka.clients.admin.Admin.create(kafkaSettings(APP));
                Admin admin = Admin.create(settingsOf(APP))) {
            consumer.subscribe(new SubscriptionPattern("app-matched|pay.*"));
            Eventually.check(() -> {
                consumer.poll(Duration.ofMillis(50));
                assertThat(consumer.assignment()).hasSize(1);
            });

            assertThat(assignedIn(cluster.admin())).contains(new TopicPartition(HIDDEN, 0));
            assertThat(assignedIn(admin)).containsExactly(topic.partition(0));
            assertThat(kafka.describeConsumerGroups(List.of("app-curious"))
                            .all()
                            .get()
                            .toString())
                    .contains(topic.name())
                    .doesNotContain(HIDDEN);
        }
    }

    @Test
    void aRefusalOfATopicsIdDoesNotNameIt() throws Exception {
        try (var owner = org.apache.kafka.clients.admin.Admin.create(kafkaSettings(security.administrator()));
                var kafka = org.apache.kafka.clients.admin.Admin.create(kafkaSettings(APP))) {
            var id = owner.describeTopics(List.of(HIDDEN))
                    .topicNameValues()
                    .get(HIDDEN)
                    .get()
                    .topicId();

            assertThatThrownBy(() -> kafka.deleteTopics(TopicCollection.ofTopicIds(List.of(id)))
                            .all()
                            .get())
                    .hasCauseInstanceOf(TopicAuthorizationException.class)
                    .hasMessageNotContaining(HIDDEN);
        }
    }

    @Test
    void theDigestOfAHiddenTopicIsThatOfAMissingOne() {
        try (ClusterConnection client = new ClusterConnection(
                ConnectionSettings.from(ConnectionSettings.plus("test").parse(settingsOf(APP))))) {
            Function<String, Long> digestOf = topic -> client.metadata(
                            GetMetadataRequest.newBuilder().addTopics(topic).build())
                    .join()
                    .getDigest();

            assertThat(digestOf.apply(HIDDEN)).isEqualTo(digestOf.apply("missing"));
            assertThat(digestOf.apply(ownTopic("app-seen").name())).isNotEqualTo(digestOf.apply("missing"));
        }
    }

    @Test
    void aDeletedUsersOpenStreamEnds() throws Exception {
        Credentials leaver = new Credentials("leaver", "the leaver's password");
        enroll(leaver);
        TestTopic topic = ownTopic("leaver-notes");
        try (Producer producer = Producer.create(settingsOf(leaver))) {
            producer.send(topic.record(0, "while employed")).join();

            operator.deleteUser(leaver.user());

            Eventually.check(() -> assertThatThrownBy(
                            () -> producer.send(topic.record(0, "later")).join())
                    .cause()
                    .isInstanceOfSatisfying(
                            TidelineException.class,
                            e -> assertThat(e.code()).isEqualTo(TidelineException.Code.AUTHENTICATION_FAILED)));
        }
    }

    private static Set<TopicPartition> assignedIn(Admin admin) {
        return admin.describeGroup("app-curious").members().get(0).assignment();
    }

    /** With every right on the names that begin with its own. */
    private void enroll(Credentials login) {
        operator.createAcls(Stream.of(ResourceType.TOPIC, ResourceType.GROUP, ResourceType.TRANSACTIONAL_ID)
                .map(type -> AclBinding.allow(
                                "User:" + login.user(), AclBinding.Operation.ALL, type, login.user() + "-")
                        .asPrefix())
                .toList());
        operator.setPassword(login.user(), login.password());
    }

    private TestTopic ownTopic(String name) {
        return cluster.createTopic(NewTopic.named(name));
    }

    private Map<String, String> settingsOf(Credentials login, String... pairs) {
        Map<String, String> settings = new HashMap<>(security.clientSettings(login));
        settings.put("bootstrap.servers", cluster.grpcServers());
        for (int i = 0; i < pairs.length; i += 2) {
            settings.put(pairs[i], pairs[i + 1]);
        }
        return settings;
    }

    private Map<String, Object> kafkaSettings(Credentials login) {
        return new HashMap<>(settingsOf(login, "bootstrap.servers", cluster.bootstrapServers()));
    }
}
