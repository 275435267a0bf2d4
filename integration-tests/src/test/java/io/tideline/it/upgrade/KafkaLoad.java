package io.tideline.it.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Eventually;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Kafka's Java clients at work: a plain and a transactional producer each write 0, 1, 2, … to every partition of a topic,
 * and a {@code read_committed} group reads both and commits. Nothing is retried except by the clients themselves.
 */
final class KafkaLoad implements AutoCloseable {
    private static final int PARTITIONS = 3;
    private static final String GROUP = "upgrade";

    private final TestCluster cluster;
    private final TestTopic plain;
    private final TestTopic transactional;
    /** For each topic, how many numbers are acked, or committed, in all its partitions. */
    private final Map<TestTopic, AtomicLong> written;
    /** For each partition, how many numbers the group has read and then committed. */
    private final Map<TopicPartition, Long> consumed = new ConcurrentHashMap<>();

    private final ExecutorService threads = Executors.newFixedThreadPool(3);
    private final List<Future<?>> writers = new ArrayList<>();
    private final List<Future<?>> clients = new ArrayList<>();
    private volatile boolean writing = true;
    private volatile boolean reading = true;

    private KafkaLoad(TestCluster cluster) {
        this.cluster = cluster;
        this.plain = cluster.createTopic(PARTITIONS);
        this.transactional = cluster.createTopic(PARTITIONS);
        this.written = Map.of(plain, new AtomicLong(), transactional, new AtomicLong());
    }

    static KafkaLoad start(TestCluster cluster) {
        var load = new KafkaLoad(cluster);
        for (Callable<Void> writer : List.<Callable<Void>>of(load::writePlainly, load::writeInTransactions)) {
            load.writers.add(load.threads.submit(writer));
        }
        load.clients.addAll(load.writers);
        load.clients.add(load.threads.submit(load::consume));
        return load;
    }

    /** Waits until the group has committed, in every partition, a record that was sent after this call. */
    void awaitProgress() {
        awaitConsumed(2);
    }

    /** Stops, and checks that no call failed and that the group read each record once, in order. */
    void finish() throws ExecutionException, InterruptedException, TimeoutException {
        writing = false;
        for (Future<?> writer : writers) {
            writer.get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
        awaitConsumed(0);
        reading = false;
        for (Future<?> client : clients) {
            client.get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
    }

    /** After {@link #finish}: the topics hold exactly what was acked, and the group's offsets lie beyond it. */
    void verifyStored() {
        var offsets = cluster.admin().committedOffsets(GROUP);
        written.forEach((topic, count) -> {
            for (int partition = 0; partition < PARTITIONS; partition++) {
                var records = topic.readCommitted(partition);
                assertThat(records)
                        .map(record -> Long.parseLong(new String(record.value(), UTF_8)))
                        .isEqualTo(LongStream.range(0, count.get()).boxed().toList());
                assertThat(offsets.get(topic.partition(partition)))
                        .isGreaterThan(records.get(records.size() - 1).offset());
            }
        });
    }

    @Override
    public void close() {
        writing = false;
        reading = false;
        threads.shutdownNow();
    }

    /** Fails at once if a client has failed. */
    private void awaitConsumed(int beyondWritten) {
        Map<TopicPartition, Long> goals = new HashMap<>();
        written.forEach((topic, count) -> IntStream.range(0, PARTITIONS)
                .forEach(partition ->
                        goals.put(new TopicPartition(topic.name(), partition), count.get() + beyondWritten)));
        Eventually.get(
                () -> {
                    for (Future<?> client : clients) {
                        if (client.isDone()) {
                            client.get();
                        }
                    }
                    return Map.copyOf(consumed);
                },
                now -> goals.entrySet().stream()
                        .allMatch(goal -> now.getOrDefault(goal.getKey(), 0L) >= goal.getValue()));
    }

    private Void writePlainly() throws ExecutionException, InterruptedException {
        try (var producer = producer(Map.of())) {
            for (AtomicLong next = written.get(plain); writing; next.incrementAndGet()) {
                sendToAll(producer, plain, next.get());
            }
        }
        return null;
    }

    private Void writeInTransactions() throws ExecutionException, InterruptedException {
        try (var producer = producer(Map.of("transactional.id", "upgrade"))) {
            producer.initTransactions();
            for (AtomicLong next = written.get(transactional); writing; next.incrementAndGet()) {
                if (next.get() % 3 == 0) {
                    producer.beginTransaction();
                    sendToAll(producer, transactional, -1);
                    producer.abortTransaction();
                }
                producer.beginTransaction();
                sendToAll(producer, transactional, next.get());
                producer.commitTransaction();
            }
        }
        return null;
    }

    private Void consume() {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", cluster.addresses().kafka(),
                "group.id", GROUP,
                "enable.auto.commit", "false",
                "auto.offset.reset", "earliest",
                "isolation.level", "read_committed");
        Map<TopicPartition, Long> read = new HashMap<>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(plain.name(), transactional.name()));
            while (reading) {
                var records = consumer.poll(Duration.ofMillis(100));
                for (var record : records) {
                    var partition = new TopicPartition(record.topic(), record.partition());
                    assertThat(Long.parseLong(record.value()))
                            .as("offset %d of %s", record.offset(), partition)
                            .isEqualTo(read.merge(partition, 1L, Long::sum) - 1);
                }
                if (!records.isEmpty()) {
                    consumer.commitSync();
                    consumed.putAll(read);
                }
            }
        }
        return null;
    }

    private KafkaProducer<String, String> producer(Map<String, Object> own) {
        Map<String, Object> settings = new HashMap<>(own);
        // Each round waits for its acks, so the linger sets a pace that leaves a starting broker some CPU.
        settings.putAll(Map.of("bootstrap.servers", cluster.addresses().kafka(), "acks", "all", "linger.ms", "20"));
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    private static void sendToAll(KafkaProducer<String, String> producer, TestTopic topic, long number)
            throws ExecutionException, InterruptedException {
        for (var ack : IntStream.range(0, PARTITIONS)
                .mapToObj(partition ->
                        producer.send(new ProducerRecord<>(topic.name(), partition, null, String.valueOf(number))))
                .toList()) {
            ack.get();
        }
    }
}
