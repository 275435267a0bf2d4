package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.ResourceLeakDetector;
import io.tideline.client.Producer;
import io.tideline.it.fixture.Neighbour;
import io.tideline.it.fixture.SharedCluster;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@Tag("full")
@ExtendWith(SharedCluster.class)
class ProducerCrowdTest {
    private static final int PRODUCERS = 500;
    private static final int PARTITIONS = 3;

    private final ResourceLeakDetector.Level leakDetection = ResourceLeakDetector.getLevel();

    /** A stack trace for every use of a buffer would cost far more than the producers themselves. */
    @BeforeEach
    void suspendLeakDetection() {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
    }

    @AfterEach
    void resumeLeakDetection() {
        ResourceLeakDetector.setLevel(leakDetection);
    }

    @Test
    void producersThatAllConnectAtOnceFailNoSend(TestCluster cluster) {
        TestTopic topic = cluster.createTopic(PARTITIONS);
        List<Producer> producers = Stream.generate(() -> cluster.producer(Map.of()))
                .limit(PRODUCERS)
                .toList();
        try (var neighbour = new Neighbour(cluster)) {
            List<CompletableFuture<?>> sends = new ArrayList<>();
            for (int id = 0; id < PRODUCERS; id++) {
                for (int partition = 0; partition < PARTITIONS; partition++) {
                    sends.add(producers.get(id).send(topic.record(partition, "from " + id)));
                }
            }
            sends.forEach(CompletableFuture::join);
            // The crowd's threads share this JVM with the neighbour, so its waits say nothing about the brokers.
            neighbour.assertNothingFailed();
        } finally {
            producers.forEach(producer -> producer.close(Duration.ZERO));
        }

        List<String> expected =
                IntStream.range(0, PRODUCERS).mapToObj(id -> "from " + id).toList();
        for (int partition = 0; partition < PARTITIONS; partition++) {
            assertThat(topic.values(partition)).containsExactlyInAnyOrderElementsOf(expected);
        }
    }
}
