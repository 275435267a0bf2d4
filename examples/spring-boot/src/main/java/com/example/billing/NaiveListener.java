package com.example.billing;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/** A listener that expects each order to arrive once, which is wrong. */
@Component
@Profile("naive")
record NaiveListener(Ledger ledger) {
    @KafkaListener(topics = "orders")
    void onOrder(ConsumerRecord<String, String> order) {
        ledger.charge(order.key());
    }
}
