package com.example.orders;

import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.StringSerializer;

/** A publisher that does its own retry. It takes a failed send for one that stored nothing, which is wrong. */
public final class NaivePublisher implements OrderPublisher {
    private final Producer<String, String> producer;

    public NaivePublisher(String bootstrapServers) {
        Map<String, Object> config = Map.of("bootstrap.servers", bootstrapServers, "retries", 0);
        producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    @Override
    public void publish(String order) throws ExecutionException, InterruptedException {
        var record = new ProducerRecord<String, String>(TOPIC, order);
        try {
            producer.send(record).get();
        } catch (ExecutionException e) {
            if (!(e.getCause() instanceof RetriableException)) {
                throw e;
            }
            producer.send(record).get();
        }
    }

    @Override
    public void close() {
        producer.close();
    }
}
