package io.tideline.chaos.load;

import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.cluster.ClientConnections;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The {@link Driver} for Tideline's own Java client. */
public record TidelineDriver(Map<String, String> producerSettings) implements Driver {
    @Override
    public Writer openWriter(String topic) {
        return new TopicWriter(Producer.create(producerSettings), topic);
    }

    @Override
    public Reader openReader(String topic) {
        List<TopicPartition> partitions = ClientConnections.partitionsOf(topic, producerSettings);
        Consumer consumer = Consumer.create(ClientConnections.connectionPartOf(producerSettings));
        consumer.assign(partitions);
        consumer.seekToBeginning(partitions);
        return new TopicReader(consumer);
    }

    private record TopicWriter(Producer producer, String topic) implements Writer {
        @Override
        public void greet(int partitions) {
            IntStream.range(0, partitions)
                    .mapToObj(partition ->
                            producer.send(ProducerRecord.of(topic, new byte[0]).withPartition(partition)))
                    .toList()
                    .forEach(CompletableFuture::join);
        }

        @Override
        public void sendTo(int partition, byte[] value, Outcome outcome) {
            producer.send(ProducerRecord.of(topic, value).withPartition(partition))
                    .whenComplete((metadata, failure) -> outcome.completed(failure));
        }

        @Override
        public void send(byte @Nullable [] key, byte[] value, Outcome outcome) {
            producer.send(ProducerRecord.of(topic, key, value))
                    .whenComplete((metadata, failure) -> outcome.completed(failure));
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

    private record TopicReader(Consumer consumer) implements Reader {
        @Override
        public void poll(Duration timeout, Sink sink) {
            for (ConsumerRecord record : consumer.poll(timeout)) {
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
