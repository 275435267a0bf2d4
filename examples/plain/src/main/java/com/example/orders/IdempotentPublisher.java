package com.example.orders;

import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** A publisher that leaves retries to an idempotent producer, whose repeats the broker recognizes. */
public final class IdempotentPublisher implements OrderPublisher {
    private final Producer<String, String> producer;

    public IdempotentPublisher(String bootstrapServers) {
        Map<String, Object> config = Map.of("bootstrap.servers", bootstrapServers, "enable.idempotence", true);
        producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    @Override
    public void publish(String order) throws ExecutionException, InterruptedException {
        producer.send(new ProducerRecord<>(TOPIC, order)).get();
    }

    @Override
    public void close() {
        producer.close();
    }
}
