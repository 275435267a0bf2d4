package io.tideline.testkit;

import static io.tideline.testkit.KitClients.PATIENCE;
import static io.tideline.testkit.KitClients.producer;
import static io.tideline.testkit.KitClients.readAll;
import static io.tideline.testkit.KitClients.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tideline.client.Producer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.NetworkException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each fault, as Kafka's clients and Tideline's see it. */
@Tag("full")
@Timeout(120)
@TidelineTest
class TestBrokerTest {
    private static final AtomicInteger TOPICS = new AtomicInteger();

    private final TidelineCluster cluster;
    private String topic;
    private TestBroker leader;

    TestBrokerTest(TidelineCluster cluster) {
        this.cluster = cluster;
    }

    @BeforeEach
    void createTopic(TestInfo test) {
        topic = test.getTestMethod().orElseThrow().getName() + TOPICS.incrementAndGet();
        cluster.createTopic(topic, 1);
        leader = cluster.leaderOf(topic, 0);
    }

    @Test
    void bothClientsWriteThroughAKillAndTheBrokerReturnsOnItsPorts() throws Exception {
        String addresses = cluster.bootstrapServers();
        try (var kafka = producer(cluster, Map.of());
                Producer own = ownProducer()) {
            kafka.send(new ProducerRecord<>(topic, "a")).get();
            send(own, "b").get();

            leader.kill();

            assertThat(leader.isRunning()).isFalse();
            assertThatThrownBy(leader::kill).isInstanceOf(IllegalStateException.class);
            kafka.send(new ProducerRecord<>(topic, "c")).get();
            send(own, "d").get();
            assertThat(cluster.leaderOf(topic, 0)).isNotSameAs(leader);

            leader.restart();
            cluster.awaitHealthy();
            cluster.brokers().stream()
                    .filter(other -> other.id() != leader.id())
                    .forEach(TestBroker::stop);

            assertThat(cluster.leaderOf(topic, 0)).isSameAs(leader);
            assertThat(cluster.bootstrapServers()).isEqualTo(addresses);
            assertThat(readAll(cluster, topic)).containsExactly("a", "b", "c", "d");
        }
    }

    @Test
    void healingBringsBackAClusterThatWasKilledWhole() throws Exception {
        write(cluster, topic, "a");
        cluster.brokers().forEach(TestBroker::kill);

        cluster.heal();
        cluster.awaitHealthy();

        write(cluster, topic, "b");
        assertThat(readAll(cluster, topic)).containsExactly("a", "b");
    }

    @Test
    void aPausedLeaderAnswersNobodyAndIsReplaced() throws Exception {
        try (var kafka = producer(cluster, Map.of());
                Producer own = ownProducer()) {
            kafka.send(new ProducerRecord<>(topic, "a")).get();
            send(own, "b").get();

            leader.pause();
            Future<?> held = kafka.send(new ProducerRecord<>(topic, "c"));

            assertThat(cluster.leaderOf(topic, 0)).isNotSameAs(leader);
            send(own, "d").get();
            assertThat(leader.isRunning()).isTrue();
            assertThat(held).isNotDone();

            leader.resume();

            held.get();
            assertThat(readAll(cluster, topic)).containsExactly("a", "b", "d", "c");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aGroupKeepsItsOffsetsThroughItsCoordinatorsDeath(String protocol) throws Exception {
        write(cluster, topic, "a");
        var partition = new TopicPartition(topic, 0);
        try (var consumer = KitClients.consumer(cluster, Map.of("group.id", protocol, "group.protocol", protocol))) {
            consumer.subscribe(List.of(topic));
            assertThat(consumer.poll(PATIENCE).count()).isOne();
            consumer.commitSync();

            cluster.coordinatorOfGroup(protocol).kill();

            assertThat(consumer.committed(Set.of(partition)).get(partition).offset())
                    .isOne();
        }
    }

    @Test
    void aPausedBrokerCanBeKilled() throws Exception {
        leader.pause();
        leader.kill();
        leader.restart();
        cluster.awaitHealthy();

        write(cluster, topic, "a");
        assertThat(readAll(cluster, topic)).containsExactly("a");
    }

    @Test
    void anIsolatedLeaderLosesWhatOnlyItAcknowledged() throws Exception {
        try (var careless = producer(cluster, Map.of("acks", "1"));
                Producer own = ownProducer()) {
            careless.partitionsFor(topic);
            send(own, "a").get();

            leader.isolate();
            careless.send(new ProducerRecord<>(topic, "lost")).get();
            Future<?> careful = send(own, "b");

            assertThat(cluster.leaderOf(topic, 0)).isNotSameAs(leader);
            cluster.heal();
            careful.get();
            cluster.awaitHealthy();
            assertThat(readAll(cluster, topic)).containsExactly("a", "b");
        }
    }

    @Test
    void aDelayHoldsAnswersUntilItEnds() throws Exception {
        try (var kafka = producer(cluster, Map.of());
                Producer own = ownProducer()) {
            kafka.send(new ProducerRecord<>(topic, "a")).get();
            send(own, "b").get();
            var delay = Duration.ofMillis(200);

            leader.delay(delay);
            long began = System.nanoTime();
            kafka.send(new ProducerRecord<>(topic, "c")).get();
            send(own, "d").get();
            assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThan(delay.multipliedBy(2));

            leader.delay(Duration.ofHours(1));
            Future<?> late = send(own, "e");
            await().during(delay).until(() -> !late.isDone());
            leader.delay(Duration.ZERO);
            late.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
    }

    @Test
    void aDroppedAckFailsASendThatWasStored() {
        try (var kafka = producer(cluster, Map.of("enable.idempotence", "false", "retries", "0"))) {
            leader.dropNextAcks(1);

            assertThatThrownBy(kafka.send(new ProducerRecord<>(topic, "a"))::get)
                    .hasCauseInstanceOf(NetworkException.class);
        }
        assertThat(readAll(cluster, topic)).containsExactly("a");
    }

    @Test
    void droppedAcksDuplicateOnlyWithoutIdempotence() throws Exception {
        int before = leader.droppedAcks();
        try (var naive = producer(cluster, Map.of("enable.idempotence", "false"));
                Producer own = ownProducer()) {
            leader.dropNextAcks(2);
            naive.send(new ProducerRecord<>(topic, "a")).get();
            leader.dropNextAcks(1);
            write(cluster, topic, "b");
            leader.dropNextAcks(2);
            send(own, "c").get();
        }

        assertThat(leader.droppedAcks() - before).isEqualTo(5);
        assertThat(readAll(cluster, topic)).containsExactly("a", "a", "a", "b", "c");
    }

    @Test
    void aRefusalIsNoAck() throws Exception {
        cluster.createTopic("small", 1, Map.of("max.message.bytes", "200"));
        TestBroker refusing = cluster.leaderOf("small", 0);
        int before = refusing.droppedAcks();
        refusing.dropNextAcks(1);

        assertThatThrownBy(() -> write(cluster, "small", "x".repeat(1_000))).hasMessageContaining("RecordTooLarge");
        try (Producer own = ownProducer()) {
            assertThatThrownBy(own.send(io.tideline.client.ProducerRecord.of("small", new byte[1_000]))::get)
                    .hasMessageContaining("200");
        }

        assertThat(refusing.droppedAcks()).isEqualTo(before);
    }

    @Test
    void leadersAndCoordinatorsMoveWhereKafkasClientThenFindsThem() throws Exception {
        TestBroker group = cluster.coordinatorOfGroup("billing");
        TestBroker transaction = cluster.coordinatorOfTransaction("payments");

        TestBroker nextLeader = cluster.moveLeader(topic, 0);
        TestBroker nextGroup = cluster.moveCoordinatorOfGroup("billing");
        TestBroker nextTransaction = cluster.moveCoordinatorOfTransaction("payments");

        assertThat(nextLeader).isNotSameAs(leader);
        assertThat(nextGroup).isNotSameAs(group);
        assertThat(nextTransaction).isNotSameAs(transaction);
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", cluster.bootstrapServers()));
                var producer = producer(cluster, Map.of("transactional.id", "payments"));
                var consumer = KitClients.consumer(cluster, Map.of("group.id", "billing"))) {
            producer.initTransactions();
            consumer.subscribe(List.of(topic));
            await().pollInSameThread().atMost(PATIENCE).until(() -> {
                consumer.poll(Duration.ofMillis(20));
                return !consumer.assignment().isEmpty();
            });
            assertThat(producer.partitionsFor(topic).get(0).leader().id()).isEqualTo(nextLeader.id());
            assertThat(admin.describeConsumerGroups(List.of("billing"))
                            .all()
                            .get()
                            .get("billing")
                            .coordinator()
                            .id())
                    .isEqualTo(nextGroup.id());
            assertThat(admin.describeTransactions(List.of("payments"))
                            .all()
                            .get()
                            .get("payments")
                            .coordinatorId())
                    .isEqualTo(nextTransaction.id());
        }
    }

    @Test
    void badArgumentsAreRefusedAtOnce() {
        List<Runnable> calls = List.of(
                () -> cluster.broker(4),
                () -> cluster.leaderOf("missing", 0),
                () -> cluster.leaderOf(topic, 1),
                () -> cluster.createTopic(topic, 1),
                () -> cluster.createTopic("no spaces", 1),
                () -> cluster.createTopic("empty", 0),
                () -> cluster.createTopic("odd", 1, Map.of("no.such.setting", "1")),
                () -> leader.delay(Duration.ofMillis(-1)),
                () -> leader.dropNextAcks(-1));
        assertThat(calls)
                .allSatisfy(call -> assertThatThrownBy(call::run).isInstanceOf(IllegalArgumentException.class));
    }

    private Producer ownProducer() {
        return Producer.create(Map.of("bootstrap.servers", cluster.grpcServers()));
    }

    private Future<?> send(Producer producer, String value) {
        return producer.send(io.tideline.client.ProducerRecord.of(topic, value.getBytes(UTF_8)));
    }
}
