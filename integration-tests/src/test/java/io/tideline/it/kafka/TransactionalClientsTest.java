package io.tideline.it.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The Java client speaks version 2 of the transaction protocol, KafkaJS and kcat the older one. */
class TransactionalClientsTest extends SharedClusterTestBase {
    private static final int PARTITIONS = 3;

    private final List<KafkaProducer<String, String>> producers = new ArrayList<>();

    @AfterEach
    void closeProducers() {
        producers.forEach(producer -> producer.close(Duration.ZERO));
    }

    @Test
    void javaClientCommitsAcrossTheDeathOfItsCoordinatorAndIsFenced() throws Exception {
        TestTopic topic = cluster.createTopic(PARTITIONS);
        KafkaProducer<String, String> first = producer(topic);
        begin(first, topic, "one", 1);
        first.commitTransaction();
        begin(first, topic, "aborted", 2);
        first.abortTransaction();
        begin(first, topic, "two", 3);
        cluster.kill(coordinatorOf(topic.name()));
        first.commitTransaction();
        begin(first, topic, "fenced", 4);

        producer(topic);

        assertThatThrownBy(first::commitTransaction).isInstanceOf(ProducerFencedException.class);
        for (int partition = 0; partition < PARTITIONS; partition++) {
            assertThat(topic.values(partition)).containsExactly("one", "aborted", "two", "fenced");
            assertThat(topic.readCommitted(partition))
                    .map(record -> Note.text(record.value()))
                    .containsExactly("one", "two");
        }
        assertThat(cluster.admin().committedOffsets(topic.name())).containsExactly(Map.entry(topic.partition(0), 3L));
    }

    @Test
    @Tag("full")
    void kcatReadsWhatKafkaJsAndItselfCommitted() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        Path script = Programs.source("kafkajs/transact.js");
        try (Command kafkaJs =
                Command.start(Programs.nodeWithKafkaJs(directory, script, cluster.bootstrapServers(), topic.name()))) {
            kafkaJs.type("commit 1 a b\nabort 2 c\ncommit 3 d\nabort 4 e f\n").succeeds();
        }
        kcat(topic, "g\n", "-P -X transactional.id=" + topic.name());

        Eventually.check(() -> assertThat(kcat(topic, "", "-C -e -X isolation.level=read_committed"))
                .containsExactly("a", "b", "d", "g"));
        assertThat(kcat(topic, "", "-C -e -X isolation.level=read_uncommitted"))
                .containsExactly("a", "b", "c", "d", "e", "f", "g");
        assertThat(cluster.admin().committedOffsets(topic.name())).containsExactly(Map.entry(topic.partition(0), 3L));
    }

    private KafkaProducer<String, String> producer(TestTopic topic) {
        var producer =
                cluster.kafkaProducer(Map.of("transactional.id", topic.name(), "transaction.timeout.ms", 600_000));
        producers.add(producer);
        producer.initTransactions();
        return producer;
    }

    @SuppressWarnings("removal") // There is no consumer to ask for its group.
    private static void begin(KafkaProducer<String, String> producer, TestTopic topic, String value, long offset)
            throws InterruptedException, ExecutionException {
        producer.beginTransaction();
        for (int partition = 0; partition < PARTITIONS; partition++) {
            producer.send(new ProducerRecord<>(topic.name(), partition, null, value))
                    .get();
        }
        producer.sendOffsetsToTransaction(
                Map.of(new TopicPartition(topic.name(), 0), new OffsetAndMetadata(offset)),
                new ConsumerGroupMetadata(topic.name()));
    }

    private int coordinatorOf(String id) {
        var log = new TestTopic(cluster, "__transaction_state");
        return log.leaderOf(CoordinatorRouter.partitionOf(id, log.describe().size()));
    }

    private List<String> kcat(TestTopic topic, String input, String arguments)
            throws IOException, InterruptedException {
        String all = "-b %s -m 60 -t %s %s".formatted(cluster.bootstrapServers(), topic.name(), arguments);
        try (Command kcat = Command.start(Programs.kcat(directory, all))) {
            return kcat.type(input).result().lines().toList();
        }
    }
}
