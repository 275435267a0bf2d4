package io.tideline.it.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.Eventually;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Kafka's Java clients of one side of a mirror. They know nothing of the mirror, so they are its independent judge. */
final class KafkaClients implements AutoCloseable {
    /** All that a consumer can see of a record. */
    record Seen(
            long offset,
            long timestamp,
            TimestampType timestampType,
            Optional<Integer> leaderEpoch,
            String key,
            String value,
            String headers) {
        static Seen of(ConsumerRecord<String, String> record) {
            return new Seen(
                    record.offset(),
                    record.timestamp(),
                    record.timestampType(),
                    record.leaderEpoch(),
                    record.key(),
                    record.value(),
                    record.headers().toString());
        }
    }

    private final String servers;
    private final Admin admin;

    KafkaClients(String servers) {
        this.servers = servers;
        this.admin = Admin.create(settings(Map.of()));
    }

    String servers() {
        return servers;
    }

    Admin admin() {
        return admin;
    }

    KafkaProducer<String, String> producer(Map<String, ?> own) {
        return new KafkaProducer<>(settings(own), new StringSerializer(), new StringSerializer());
    }

    KafkaConsumer<String, String> consumer(Map<String, ?> own) {
        return new KafkaConsumer<>(settings(own), new StringDeserializer(), new StringDeserializer());
    }

    /** Creates a topic of one partition, on every broker, and writes these values to it. */
    TopicPartition createTopic(String name, String... values) throws ExecutionException, InterruptedException {
        admin.createTopics(List.of(new NewTopic(name, Optional.of(1), Optional.empty())))
                .all()
                .get();
        var partition = new TopicPartition(name, 0);
        write(partition, values);
        return partition;
    }

    void write(TopicPartition partition, String... values) throws ExecutionException, InterruptedException {
        try (var producer = producer(Map.of("max.in.flight.requests.per.connection", 1))) {
            for (var ack : Stream.of(values)
                    .map(value ->
                            producer.send(new ProducerRecord<>(partition.topic(), partition.partition(), null, value)))
                    .toList()) {
                ack.get();
            }
        }
    }

    long offset(TopicPartition partition, OffsetSpec which) throws ExecutionException, InterruptedException {
        return admin.listOffsets(Map.of(partition, which))
                .partitionResult(partition)
                .get()
                .offset();
    }

    List<String> committedValues(TopicPartition partition) {
        return read(List.of(partition), "read_committed").get(partition).stream()
                .map(Seen::value)
                .toList();
    }

    /** Reads each partition from its start to where it ends now. */
    Map<TopicPartition, List<Seen>> read(List<TopicPartition> partitions, String isolation) {
        Map<TopicPartition, List<Seen>> seen = new HashMap<>();
        partitions.forEach(partition -> seen.put(partition, new ArrayList<>()));
        try (var consumer = consumer(Map.of(
                "isolation.level",
                isolation,
                "auto.offset.reset",
                "earliest",
                "fetch.max.wait.ms",
                50,
                "max.poll.records",
                1_000_000))) {
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            Eventually.check(() -> {
                consumer.poll(Duration.ofMillis(200))
                        .forEach(record -> seen.get(new TopicPartition(record.topic(), record.partition()))
                                .add(Seen.of(record)));
                assertThat(partitions).allMatch(partition -> consumer.position(partition) >= ends.get(partition));
            });
        }
        return seen;
    }

    private Map<String, Object> settings(Map<String, ?> own) {
        Map<String, Object> settings = new HashMap<>(own);
        settings.put("bootstrap.servers", servers);
        return settings;
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
