package com.example.orders;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tideline.testkit.TidelineCluster;
import io.tideline.testkit.TidelineTest;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

@TidelineTest(brokers = 3, topics = "orders")
class FailoverTest {
    @Test
    void ordersOutliveTheirLeader(TidelineCluster cluster) throws Exception {
        Map<String, Object> config = Map.of("bootstrap.servers", cluster.bootstrapServers());
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>("orders", "first")).get();
            cluster.leaderOf("orders", 0).kill();
            var second = producer.send(new ProducerRecord<>("orders", "second")).get();
            assertEquals(1, second.offset());
        }
    }
}
