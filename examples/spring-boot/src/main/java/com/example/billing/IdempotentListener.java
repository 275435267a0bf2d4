package com.example.billing;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/** A listener that recognizes a repeated order by its id. */
@Component
@Profile("!naive")
record IdempotentListener(Ledger ledger) {
    @KafkaListener(topics = "orders")
    void onOrder(ConsumerRecord<String, String> order) {
        ledger.chargeIfAbsent(order.key());
    }
}
