package com.example.billing;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tideline.testkit.TidelineCluster;
import io.tideline.testkit.TidelineTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.core.KafkaTemplate;

/**
 * It passes with {@code mvn test}, and fails with {@code mvn test -Dspring.profiles.active=naive}. The test plays a shop
 * whose producer is not idempotent, as is the default of librdkafka and of Java clients before 3.0.
 */
@TidelineTest(topics = "orders")
@SpringBootTest(properties = "spring.kafka.producer.properties.enable.idempotence=false")
class BillingTest {
    @Autowired
    KafkaTemplate<String, String> shop;

    @Autowired
    Ledger ledger;

    @Test
    void eachOrderIsChargedOnce(TidelineCluster cluster) throws Exception {
        cluster.leaderOf("orders", 0).dropNextAcks(1);
        shop.send("orders", "first", "a book").get();
        cluster.leaderOf("orders", 0).kill();
        shop.send("orders", "second", "a lamp").get();

        await().atMost(Duration.ofMinutes(1)).until(() -> ledger.charges().contains("second"));
        assertEquals(List.of("first", "second"), ledger.charges());
    }
}
