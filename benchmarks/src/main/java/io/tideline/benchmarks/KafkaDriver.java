package io.tideline.benchmarks;

import com.google.common.util.concurrent.Futures;
import io.tideline.chaos.load.Driver;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** The {@link Driver} for Apache Kafka's Java client. */
record KafkaDriver(Map<String, String> connection, Map<String, String> producerSettings) implements Driver {

    @Override
    public Writer openWriter(String topic) {
        Map<String, Object> settings = new HashMap<>(producerSettings);
        settings.putAll(connection);
        return new TopicWriter(
                new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer()), topic);
    }

    @Override
    public Reader openReader(String topic) {
        Consumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                new HashMap<>(connection), new ByteArrayDeserializer(), new ByteArrayDeserializer());
        List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                .map(partition -> new TopicPartition(topic, partition.partition()))
                .toList();
        consumer.assign(partitions);
        // Offsets are looked up now, as Tideline's client does, so that connecting is not part of the time measured.
        consumer.beginningOffsets(partitions).forEach(consumer::seek);
        return new TopicReader(consumer);
    }

    private record TopicWriter(Producer<byte[], byte[]> producer, String topic) implements Writer {
        @Override
        public void greet(int partitions) {
            IntStream.range(0, partitions)
                    .mapToObj(partition -> producer.send(new ProducerRecord<>(topic, partition, null, new byte[0])))
                    .toList()
                    .forEach(Futures::getUnchecked);
        }

        @Override
        public void sendTo(int partition, byte[] value, Outcome outcome) {
            producer.send(
                    new ProducerRecord<>(topic, partition, null, value),
                    (metadata, failure) -> outcome.completed(failure));
        }

        @Override
        public void send(byte @Nullable [] key, byte[] value, Outcome outcome) {
            producer.send(new ProducerRecord<>(topic, key, value), (metadata, failure) -> outcome.completed(failure));
        }

        @Override
        public void flush() {
            producer.flush();
        }

        @Override
        public void close() {
            producer.close(Duration.ZERO);
        }
    }

    private record TopicReader(Consumer<byte[], byte[]> consumer) implements Reader {
        @Override
        public void poll(Duration timeout, Sink sink) {
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(timeout)) {
                sink.accept(record.partition(), record.key(), record.value());
            }
        }

        @Override
        public boolean isAtEnd() {
            return consumer.endOffsets(consumer.assignment()).entrySet().stream()
                    .allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
        }

        @Override
        public void close() {
            consumer.close();
        }
    }
}
