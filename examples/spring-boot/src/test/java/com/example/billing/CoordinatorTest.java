package com.example.billing;

import static org.awaitility.Awaitility.await;

import io.tideline.testkit.TidelineCluster;
import io.tideline.testkit.TidelineTest;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.core.KafkaTemplate;

/** Spring would share one context between this class and {@link BillingTest}, but each gets its own with its cluster. */
@TidelineTest(topics = "orders")
@SpringBootTest(properties = "spring.kafka.producer.properties.enable.idempotence=false")
class CoordinatorTest {
    @Autowired
    KafkaTemplate<String, String> shop;

    @Autowired
    Ledger ledger;

    @Test
    void billingGoesOnWhenItsCoordinatorCrashes(TidelineCluster cluster) throws Exception {
        shop.send("orders", "before", "a book").get();
        await().atMost(Duration.ofMinutes(1)).until(() -> ledger.charges().contains("before"));

        cluster.coordinatorOfGroup("billing").kill();

        shop.send("orders", "after", "a lamp").get();
        await().atMost(Duration.ofMinutes(1)).until(() -> ledger.charges().contains("after"));
    }
}
