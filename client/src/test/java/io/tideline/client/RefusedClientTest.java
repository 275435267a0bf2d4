package io.tideline.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.TidelineException.Code;
import io.tideline.client.fake.FakeBroker;
import io.tideline.client.fake.FakePartition;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A client without the password or the right says so, and waits for no timeout. */
class RefusedClientTest extends ClientTestBase {
    private static final TopicPartition ORDERS = new TopicPartition("orders", 0);

    private final FakePartition orders = cluster.createTopic("orders", 1).get(0);

    private static CompletableFuture<RecordMetadata> send(Producer producer, String value) {
        return producer.send(ProducerRecord.of("orders", bytes(value)));
    }

    private static Code codeOfPolls(Consumer consumer) {
        return failureOf(() -> {
                    while (true) {
                        consumer.poll(Duration.ofSeconds(1));
                    }
                })
                .code();
    }

    @Test
    void aProducerThatMayWriteNowhereFailsItsSendsAndRecoversWithTheRight() {
        cluster.refusesRights = true;
        try (Producer producer = Producer.create(cluster.settings())) {
            TidelineException failure = failureOf(send(producer, "refused"));
            assertThat(failure.code()).isEqualTo(Code.NOT_AUTHORIZED);
            assertThat(failure.isOutcomeUnknown()).isFalse();

            cluster.refusesRights = false;
            await().until(() -> send(producer, "allowed")
                    .handle((stored, error) -> error == null)
                    .join());
            assertThat(orders.values()).containsExactly("allowed");
        }
    }

    @Test
    void aBatchThatIsRefusedOnItsRetryMayHaveBeenStored() {
        FakeBroker leader = cluster.broker(1);
        leader.losesResults = true;
        try (Producer producer = Producer.create(cluster.settings())) {
            var sent = send(producer, "stored");
            await().until(() -> !orders.values().isEmpty());
            leader.kill();
            leader.refusal = new ApiException(ErrorCode.NOT_AUTHORIZED, "No right.");
            leader.losesResults = false;
            leader.start();

            assertThat(failureOf(sent).code()).isEqualTo(Code.NOT_AUTHORIZED);
            assertThat(failureOf(sent).isOutcomeUnknown()).isTrue();
        }
    }

    @Test
    void aDeadBrokerDoesNotHideTheOthersRefusal() {
        cluster.refusesRights = true;
        cluster.broker(3).kill();
        try (Admin admin = Admin.create(cluster.settings());
                Consumer member = Consumer.create(cluster.settings("group.id=billing"));
                Producer producer = Producer.create(cluster.settings("transactional.id=billing"))) {
            assertThat(failureOf(() -> admin.describeGroup("billing")).code()).isEqualTo(Code.NOT_AUTHORIZED);
            assertThat(failureOf(producer::beginTransaction).code()).isEqualTo(Code.NOT_AUTHORIZED);
            member.subscribe(List.of("orders"));
            assertThat(codeOfPolls(member)).isEqualTo(Code.NOT_AUTHORIZED);
        }
    }

    @Test
    void aHiddenTopicIsNeitherWrittenNorRead() {
        cluster.hiddenTopics.add("orders");
        try (Producer producer = Producer.create(cluster.settings());
                Consumer consumer = Consumer.create(cluster.settings())) {
            assertThat(failureOf(send(producer, "a")).code()).isEqualTo(Code.NOT_AUTHORIZED);
            consumer.assign(List.of(ORDERS));
            assertThat(codeOfPolls(consumer)).isEqualTo(Code.NOT_AUTHORIZED);
        }
    }

    @Test
    void creatingATopicSucceedsWithoutTheRightToDescribeIt() {
        cluster.hiddenTopics.add("audit");
        try (Admin admin = Admin.create(cluster.settings())) {
            assertThat(admin.createTopic(NewTopic.named("audit").withPartitions(2))
                            .partitions())
                    .hasSize(2);
        }
    }

    @Test
    void aListOfGroupsIsNotEmptyForLackOfARight() {
        cluster.hiddenTopics.add("__consumer_offsets");
        try (Admin admin = Admin.create(cluster.settings())) {
            assertThat(failureOf(admin::listGroups).code()).isEqualTo(Code.NOT_AUTHORIZED);
        }
    }

    @Test
    void everyKindOfClientReportsAWrongPassword() {
        cluster.refusesPassword = true;
        try (Admin admin = Admin.create(cluster.settings());
                Admin operator = Admin.create(cluster.settings());
                Producer producer = Producer.create(cluster.settings());
                Producer transactional = Producer.create(cluster.settings("transactional.id=billing"));
                Consumer consumer = Consumer.create(cluster.settings());
                Consumer member = Consumer.create(cluster.settings("group.id=billing"))) {
            consumer.assign(List.of(ORDERS));
            member.subscribe(List.of("orders"));

            assertThat(List.of(
                            failureOf(admin::listTopics).code(),
                            failureOf(operator::describeHealth).code(),
                            failureOf(send(producer, "a")).code(),
                            failureOf(transactional::beginTransaction).code(),
                            codeOfPolls(consumer),
                            codeOfPolls(member)))
                    .containsOnly(Code.AUTHENTICATION_FAILED);
        }
    }

    @Test
    void runningClientsReportAPasswordThatWasWithdrawn() {
        try (Producer producer = Producer.create(cluster.settings());
                Producer transactional = Producer.create(cluster.settings("transactional.id=billing"));
                Consumer consumer = Consumer.create(cluster.settings())) {
            send(producer, "a").join();
            transactional.beginTransaction();
            send(transactional, "b").join();
            consumer.assign(List.of(ORDERS));
            consumer.seek(ORDERS, 0);
            await().until(() -> !consumer.poll(Duration.ofMillis(50)).isEmpty());

            cluster.refusesPassword = true;
            cluster.brokers().forEach(FakeBroker::kill);
            cluster.brokers().forEach(FakeBroker::start);

            assertThat(List.of(
                            failureOf(send(producer, "c")).code(),
                            failureOf(transactional::commitTransaction).code(),
                            codeOfPolls(consumer)))
                    .containsOnly(Code.AUTHENTICATION_FAILED);
        }
    }
}
