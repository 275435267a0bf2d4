package io.tideline.it.stress;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.RateLimiter;
import io.tideline.chaos.workload.Worker;
import io.tideline.client.NewTopic;
import io.tideline.it.fixture.TestCluster;
import io.tideline.testing.Eventually;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Kafka's clients on one partition that retention trims and one that is compacted. Each value begins with the offset
 * that it must get, so any record that is read can be checked. A reader keeps going back to where segments are being
 * deleted and replaced. Both have two replicas, so that a move copies them to another broker.
 */
final class CleanupLoad implements AutoCloseable {
    private static final int RECORDS_PER_STEP = 20;
    private static final int KEYS = 300;
    private static final String PADDING = "x".repeat(200);

    private final TopicPartition trimmed;
    private final TopicPartition compacted;
    private final KafkaProducer<String, String> producer;
    private final KafkaConsumer<String, String> consumer;
    private final Random random;
    private final RateLimiter writePace = RateLimiter.create(25);
    private final RateLimiter readPace = RateLimiter.create(5);
    private final Map<String, Long> latestByKey = new HashMap<>();
    private final List<Worker> workers;
    private volatile long written;

    CleanupLoad(TestCluster cluster, long seed) {
        this.trimmed = create(cluster, Map.of("retention.bytes", "100000"));
        this.compacted = create(cluster, Map.of("cleanup.policy", "compact", "min.cleanable.dirty.ratio", "0.01"));
        this.producer = cluster.kafkaProducer(Map.of("batch.size", "2048"));
        this.consumer = cluster.kafkaConsumer(Map.of("auto.offset.reset", "earliest", "fetch.max.wait.ms", "50"));
        this.random = new Random(seed);
        consumer.assign(List.of(trimmed, compacted));
        this.workers = List.of(Worker.start("cleanup-writer", this::write), Worker.start("rereader", this::reread));
    }

    /** Stops, and checks that both kinds of cleanup have run and have left what they must. */
    void finish() {
        workers.forEach(Worker::stop);
        Eventually.check(() -> {
            List<ConsumerRecord<String, String>> kept = readAll(trimmed);
            assertThat(kept.get(0).offset()).isPositive();
            assertThat(kept).hasSize((int) (written - kept.get(0).offset()));
        });
        Eventually.check(() -> assertThat(readAll(compacted)).hasSizeLessThan((int) written));
        Map<String, Long> found = new HashMap<>();
        readAll(compacted).forEach(record -> found.put(record.key(), record.offset()));
        assertThat(found).isEqualTo(latestByKey);
    }

    @Override
    public void close() {
        try (producer;
                consumer) {
            workers.forEach(Worker::stop);
        }
    }

    @Override
    public String toString() {
        return written + " records each for retention and compaction";
    }

    private static TopicPartition create(TestCluster cluster, Map<String, String> settings) {
        NewTopic topic = NewTopic.named(cluster.newTopicName())
                .withPartitions(1)
                .withReplicationFactor(2)
                .withSettings(settings);
        return new TopicPartition(cluster.admin().createTopic(topic).name(), 0);
    }

    private void write() {
        writePace.acquire();
        Map<Future<RecordMetadata>, Long> acks = new HashMap<>();
        long end = written + RECORDS_PER_STEP;
        for (long offset = written; offset < end; offset++) {
            String key = "key" + random.nextInt(KEYS);
            latestByKey.put(key, offset);
            for (TopicPartition partition : List.of(trimmed, compacted)) {
                acks.put(producer.send(new ProducerRecord<>(partition.topic(), key, offset + PADDING)), offset);
            }
        }
        acks.forEach(
                (ack, offset) -> assertThat(Futures.getUnchecked(ack).offset()).isEqualTo(offset));
        written = end;
    }

    private void reread() {
        readPace.acquire();
        consumer.seekToBeginning(List.of(trimmed, compacted));
        consumer.poll(Duration.ofMillis(200)).forEach(CleanupLoad::checkValue);
    }

    private List<ConsumerRecord<String, String>> readAll(TopicPartition partition) {
        consumer.assign(List.of(partition));
        consumer.seekToBeginning(List.of(partition));
        List<ConsumerRecord<String, String>> records = new ArrayList<>();
        Eventually.get(
                () -> {
                    consumer.poll(Duration.ofMillis(100)).forEach(records::add);
                    return consumer.position(partition);
                },
                position -> position == written);
        records.forEach(CleanupLoad::checkValue);
        return records;
    }

    private static void checkValue(ConsumerRecord<String, String> record) {
        assertThat(record.value()).isEqualTo(record.offset() + PADDING);
    }
}
