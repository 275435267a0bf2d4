package io.tideline.it.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.NewTopic;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Python's confluent-kafka, which runs on a current librdkafka. */
@Tag("full")
class ConfluentKafkaTest extends SharedClusterTestBase {
    @Test
    void anIdempotentProducerGoesOnWhenItsTopicIsMadeAgain() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        try (Command producer = Command.start(Programs.pythonWithConfluentKafka(
                directory, Programs.source("python/produce.py"), cluster.bootstrapServers(), topic.name()))) {
            producer.type("a b c\n");
            Eventually.check(() -> assertThat(producer.output().lines()).containsExactly("a at 0", "b at 1", "c at 2"));

            cluster.admin().deleteTopic(topic.name());
            cluster.admin().createTopic(NewTopic.named(topic.name()).withPartitions(1));
            topic.leaderOf(0);

            assertThat(producer.type("d e\nf\n").result().lines().skip(3))
                    .containsExactly("d at 0", "e at 1", "f at 2");
        }
        assertThat(topic.values(0)).containsExactly("d", "e", "f");
    }
}
