package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.testkit.TidelineCluster;
import io.tideline.testkit.TidelineTest;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The application has its own copy of classes that the brokers also have, such as Tideline's protocol and Netty. */
@TidelineTest(topics = "orders")
class TidelineClientTest {
    @Test
    void tidelinesClientWritesThroughAFailover(TidelineCluster cluster) {
        var order = ProducerRecord.of("orders", null, "paid".getBytes(UTF_8));
        try (Producer producer = Producer.create(Map.of("bootstrap.servers", cluster.grpcServers()))) {
            producer.send(order).join();
            cluster.leaderOf("orders", 0).kill();
            assertEquals(1, producer.send(order).join().offset().orElseThrow());
        }
    }
}
