package io.tideline.it.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.Consumer;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class IsolationLevelTest extends SharedClusterTestBase {
    private static final Duration POLL = Duration.ofMillis(20);

    private final List<String> oursRead = new ArrayList<>();
    private final List<String> kafkasRead = new ArrayList<>();

    @Test
    @Tag("full")
    void everyReaderSkipsWhatIsAbortedAndWaitsAtWhatIsOpen() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        var partition = new TopicPartition(topic.name(), 0);
        Map<String, Object> producing = Map.of("transactional.id", topic.name());
        Map<String, Object> consuming = Map.of("isolation.level", "read_committed");

        try (var producer = cluster.kafkaProducer(producing);
                var kafkas = cluster.kafkaConsumer(consuming);
                Consumer ours = cluster.consumer(Map.of("isolation.level", "read_committed"))) {
            producer.initTransactions();
            begin(producer, topic, "committed");
            producer.commitTransaction();
            begin(producer, topic, "aborted");
            producer.abortTransaction();
            long openAt = begin(producer, topic, "open");
            topic.write("plain");
            ours.assign(List.of(topic.partition(0)));
            ours.seek(topic.partition(0), 0);
            kafkas.assign(List.of(partition));
            kafkas.seek(partition, 0);

            readUpTo(openAt, topic, ours, kafkas);

            assertThat(oursRead).containsExactly("committed").isEqualTo(kafkasRead);
            assertThat(ours.endOffsets(List.of(topic.partition(0)))).containsValue(openAt);
            assertThat(kafkas.endOffsets(List.of(partition))).containsValue(openAt);
            assertThat(topic.describe().get(0).offsets().orElseThrow().lastStableOffset())
                    .isEqualTo(openAt);
            assertThat(topic.values(0)).containsExactly("committed", "aborted", "open", "plain");
            String grpc = cluster.grpcServers();
            assertThat(Command.start(directory, "consume", topic.name(), "--committed", "--exit", "-b", grpc)
                            .result())
                    .isEqualTo("committed\n");

            producer.commitTransaction();
            readUpTo(openAt + 3, topic, ours, kafkas);

            assertThat(oursRead).containsExactly("committed", "open", "plain").isEqualTo(kafkasRead);
        }
    }

    /** Returns the offset of the transaction's one record. */
    private static long begin(KafkaProducer<String, String> producer, TestTopic topic, String value) throws Exception {
        producer.beginTransaction();
        return producer.send(new ProducerRecord<>(topic.name(), value)).get().offset();
    }

    private void readUpTo(long offset, TestTopic topic, Consumer ours, KafkaConsumer<String, String> kafkas) {
        Eventually.check(() -> {
            ours.poll(POLL).forEach(record -> oursRead.add(new String(record.value(), UTF_8)));
            kafkas.poll(POLL).forEach(record -> kafkasRead.add(record.value()));
            assertThat(ours.position(topic.partition(0))).isEqualTo(offset);
            assertThat(kafkas.position(new TopicPartition(topic.name(), 0))).isEqualTo(offset);
        });
    }
}
