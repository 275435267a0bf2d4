package io.tideline.benchmarks;

import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A transactional producer of either library, with its default settings. */
interface TransactionWriter extends AutoCloseable {
    /** Writes the value to every partition, in one transaction. */
    void commit(byte[] value);

    @Override
    void close();

    /** The commit fails if a send has. */
    static TransactionWriter ofTideline(String bootstrap, String id, String topic) {
        Producer producer = Producer.create(Map.of("bootstrap.servers", bootstrap, "transactional.id", id));
        return new TransactionWriter() {
            @Override
            public void commit(byte[] value) {
                producer.beginTransaction();
                for (int partition = 0; partition < BenchmarkWorkload.PARTITIONS; partition++) {
                    producer.send(ProducerRecord.of(topic, value).withPartition(partition));
                }
                producer.commitTransaction();
            }

            @Override
            public void close() {
                producer.close();
            }
        };
    }

    /** The commit fails if a send has. */
    static TransactionWriter ofKafka(String bootstrap, String id, String topic) {
        var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", bootstrap, "transactional.id", id),
                new ByteArraySerializer(),
                new ByteArraySerializer());
        producer.initTransactions();
        return new TransactionWriter() {
            @Override
            public void commit(byte[] value) {
                producer.beginTransaction();
                for (int partition = 0; partition < BenchmarkWorkload.PARTITIONS; partition++) {
                    producer.send(
                            new org.apache.kafka.clients.producer.ProducerRecord<>(topic, partition, null, value));
                }
                producer.commitTransaction();
            }

            @Override
            public void close() {
                producer.close();
            }
        };
    }
}
