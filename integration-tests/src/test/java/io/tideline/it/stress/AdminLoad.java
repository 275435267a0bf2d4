package io.tideline.it.stress;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.RateLimiter;
import io.tideline.chaos.workload.Worker;
import io.tideline.client.Producer;
import io.tideline.client.TopicDescription;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import org.apache.kafka.common.errors.PreferredLeaderNotAvailableException;

/** An operator who moves leaders and replicas, the coordinators' too, and deletes topics that are being written to. */
final class AdminLoad implements AutoCloseable {
    private final TestCluster cluster;
    private final Admin kafka;
    private final Random random;
    private final List<TopicDescription> topics;
    private final RateLimiter movePace = RateLimiter.create(4);
    private final RateLimiter topicPace = RateLimiter.create(1);
    private final AtomicInteger elections = new AtomicInteger();
    private final AtomicInteger deletions = new AtomicInteger();
    private final List<Worker> workers;

    /** It moves the partitions that exist now. */
    AdminLoad(TestCluster cluster, long seed) {
        this.cluster = cluster;
        this.kafka = Admin.create(Map.of("bootstrap.servers", cluster.bootstrapServers()));
        this.random = new Random(seed);
        this.topics = cluster.admin().listTopics();
        this.workers = List.of(Worker.start("mover", this::move), Worker.start("deleter", this::createAndDelete));
    }

    void finish() {
        workers.forEach(Worker::stop);
        assertThat(elections).hasPositiveValue();
        assertThat(deletions).hasPositiveValue();
    }

    @Override
    public void close() {
        try (kafka) {
            workers.forEach(Worker::stop);
        }
    }

    @Override
    public String toString() {
        return "%s leaders moved, %s topics deleted".formatted(elections, deletions);
    }

    private void move() {
        movePace.acquire();
        TopicDescription topic = topics.get(random.nextInt(topics.size()));
        var chosen = topic.partitions().get(random.nextInt(topic.partitions().size()));
        var partition = new TopicPartition(topic.name(), chosen.partition());
        List<Integer> brokers = new ArrayList<>(cluster.ports().brokerIds());
        Collections.shuffle(brokers, random);
        var target = new NewPartitionReassignment(
                brokers.subList(0, chosen.replicas().size()));
        Futures.getUnchecked(kafka.alterPartitionReassignments(Map.of(partition, Optional.of(target)))
                .all());
        Futures.getUnchecked(kafka.electLeaders(ElectionType.PREFERRED, Set.of(partition))
                        .partitions())
                .get(partition)
                .ifPresentOrElse(
                        refusal -> assertThat(refusal)
                                .isInstanceOfAny(
                                        ElectionNotNeededException.class, PreferredLeaderNotAvailableException.class),
                        elections::incrementAndGet);
    }

    private void createAndDelete() {
        topicPace.acquire();
        TestTopic topic = cluster.createTopic(3);
        Producer producer = cluster.producer(Map.of("batch.size", "1024"));
        try {
            producer.send(topic.record(0, "first")).join();
            for (int i = 0; i < 200; i++) {
                // These race with the deletion, so either outcome is right.
                producer.send(topic.record(i % 3, "x".repeat(500)));
            }
            cluster.admin().deleteTopic(topic.name());
            deletions.incrementAndGet();
        } finally {
            producer.close(Duration.ZERO);
        }
    }
}
