package io.tideline.testkit;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Kafka's clients, as an application's test would use them on the kit's cluster. */
final class KitClients {
    static final Duration PATIENCE = Duration.ofMinutes(1);

    private KitClients() {}

    static KafkaProducer<String, String> producer(TidelineCluster cluster, Map<String, String> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        all.put("bootstrap.servers", cluster.bootstrapServers());
        return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
    }

    static KafkaConsumer<String, String> consumer(TidelineCluster cluster, Map<String, String> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        all.put("bootstrap.servers", cluster.bootstrapServers());
        all.put("auto.offset.reset", "earliest");
        all.put("fetch.max.wait.ms", "10");
        return new KafkaConsumer<>(all, new StringDeserializer(), new StringDeserializer());
    }

    static void write(TidelineCluster cluster, String topic, String value) throws Exception {
        try (var producer = producer(cluster, Map.of())) {
            producer.send(new ProducerRecord<>(topic, value)).get();
        }
    }

    /** Returns every committed value of the topic's first partition. */
    static List<String> readAll(TidelineCluster cluster, String topic) {
        var partition = new TopicPartition(topic, 0);
        List<String> values = new ArrayList<>();
        try (var consumer = consumer(cluster, Map.of())) {
            consumer.assign(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            await().pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .atMost(PATIENCE)
                    .until(() -> {
                        consumer.poll(Duration.ofMillis(20)).forEach(record -> values.add(record.value()));
                        return consumer.position(partition) >= end;
                    });
        }
        return values;
    }
}
