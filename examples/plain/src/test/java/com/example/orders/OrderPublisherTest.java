package com.example.orders;

import static com.example.orders.OrderPublisher.TOPIC;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tideline.testkit.TidelineCluster;
import io.tideline.testkit.TidelineTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** It passes with {@code mvn test}, and fails with {@code mvn test -Dnaive}. */
@TidelineTest(topics = TOPIC)
class OrderPublisherTest {
    @Test
    @Timeout(60)
    void anOrderWhoseAckIsLostIsStoredOnce(TidelineCluster cluster) throws Exception {
        try (OrderPublisher publisher = publisherFor(cluster)) {
            publisher.publish("first");
            cluster.leaderOf(TOPIC, 0).dropNextAcks(1);
            publisher.publish("second");
        }
        assertEquals(List.of("first", "second"), storedOrders(cluster));
    }

    private static OrderPublisher publisherFor(TidelineCluster cluster) {
        return Boolean.getBoolean("naive")
                ? new NaivePublisher(cluster.bootstrapServers())
                : new IdempotentPublisher(cluster.bootstrapServers());
    }

    private static List<String> storedOrders(TidelineCluster cluster) {
        var partition = new TopicPartition(TOPIC, 0);
        Map<String, Object> config =
                Map.of("bootstrap.servers", cluster.bootstrapServers(), "auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            List<String> orders = new ArrayList<>();
            while (consumer.position(partition) < end) {
                consumer.poll(Duration.ofSeconds(1)).forEach(record -> orders.add(record.value()));
            }
            return orders;
        }
    }
}
