package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JavaClientTest {
    @Test
    void readsBackWhatItWroteToATopicThatItsFirstWriteCreated(@TempDir Path dir) throws Exception {
        List<String> written =
                IntStream.range(0, 2_000).mapToObj(i -> i + "x".repeat(i)).toList();
        List<String> read = new ArrayList<>();
        try (var cluster = TestCluster.start(dir, 1, Map.of("auto.create.topics.enable", "true"));
                var producer =
                        new KafkaProducer<>(cluster.clientSettings(), new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(
                        cluster.clientSettings(), new StringDeserializer(), new StringDeserializer())) {
            written.forEach(value -> producer.send(new ProducerRecord<>("orders", value)));
            producer.flush();

            consumer.assign(List.of(new TopicPartition("orders", 0)));
            consumer.seekToBeginning(consumer.assignment());
            TestCluster.until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> read.add(record.value()));
                return read.size() >= written.size();
            });
        }
        assertThat(read).isEqualTo(written);
    }
}
