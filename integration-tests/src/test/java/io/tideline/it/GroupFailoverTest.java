package io.tideline.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.Producer;
import io.tideline.client.RecordMetadata;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.OwnClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tideline's own client in a group. It has a cluster to itself, for a session timeout that a test can wait out. */
@Tag("full")
class GroupFailoverTest extends OwnClusterTestBase {
    private static final String GROUP = "billing";
    private static final int COORDINATOR_PARTITION = 0;
    private static final int PARTITIONS = 6;

    private TestTopic topic;
    private final Set<String> written = new HashSet<>();
    private final Set<String> read = ConcurrentHashMap.newKeySet();
    private final Map<TopicPartition, Long> acked = new ConcurrentHashMap<>();

    @BeforeEach
    void start() throws Exception {
        startCluster(
                3,
                Map.of(
                        "offsets.topic.num.partitions", "1",
                        "group.consumer.session.timeout.ms", "6000",
                        "group.consumer.heartbeat.interval.ms", "1000"));
        topic = cluster.createTopic(PARTITIONS);
    }

    @Test
    void noRecordIsSkippedAndNoCommitGoesBackWhoeverIsKilled() throws Exception {
        try (var first = new Member()) {
            first.awaitShare(PARTITIONS);
            try (var second = new Member()) {
                first.awaitShare(PARTITIONS / 2);
                second.awaitShare(PARTITIONS / 2);
                writeAndAwaitCommits();
            }
            first.awaitShare(PARTITIONS);

            try (Command doomed = tideline("consume", topic.name(), "-g", GROUP)) {
                first.awaitShare(PARTITIONS / 2);
                write();
                Eventually.get(doomed::output, output -> !output.isEmpty());
                doomed.handle().destroyForcibly();
                doomed.finish();
                doomed.output().lines().forEach(read::add);
            }
            first.awaitShare(PARTITIONS);
            writeAndAwaitCommits();

            int coordinator = new TestTopic(cluster, "__consumer_offsets").leaderOf(COORDINATOR_PARTITION);
            cluster.kill(coordinator);
            assertThat(cluster.admin().committedOffsets(GROUP)).isEqualTo(acked);
            writeAndAwaitCommits();
            cluster.start(coordinator);

            cluster.kill(1, 2, 3);
            cluster.start(1, 2, 3);
            assertThat(cluster.admin().committedOffsets(GROUP)).isEqualTo(acked);
            writeAndAwaitCommits();
        }
        try (var successor = new Member()) {
            successor.awaitShare(PARTITIONS);
            writeAndAwaitCommits();
        }
    }

    private void write() {
        try (Producer producer = cluster.producer(Map.of())) {
            List<CompletableFuture<RecordMetadata>> sends = new ArrayList<>();
            for (int i = 0; i < 100 * PARTITIONS; i++) {
                String value = "record-" + written.size();
                written.add(value);
                sends.add(producer.send(topic.record(i % PARTITIONS, value)));
            }
            sends.forEach(CompletableFuture::join);
        }
    }

    private void writeAndAwaitCommits() {
        write();
        Eventually.check(
                () -> assertThat(acked.values()).hasSize(PARTITIONS).containsOnly((long) written.size() / PARTITIONS));
        assertThat(read).containsAll(written);
    }

    /** Commits after every poll, and fails if it is given a record whose commit was acked. */
    private final class Member implements AutoCloseable {
        private final Consumer consumer = cluster.consumer(
                Map.of("group.id", GROUP, "enable.auto.commit", "false", "auto.offset.reset", "earliest"));
        private final CompletableFuture<Void> ended;
        private volatile int share;
        private volatile boolean closing;

        Member() {
            consumer.subscribe(List.of(topic.name()));
            ended = CompletableFuture.runAsync(this::run, task -> new Thread(task).start());
        }

        private void run() {
            try (consumer) {
                while (!closing) {
                    Map<TopicPartition, Long> offsets = new HashMap<>();
                    for (ConsumerRecord record : consumer.poll(Duration.ofMillis(50))) {
                        assertThat(record.offset())
                                .isGreaterThanOrEqualTo(acked.getOrDefault(record.topicPartition(), 0L));
                        read.add(new String(record.value(), UTF_8));
                        offsets.put(record.topicPartition(), record.offset() + 1);
                    }
                    commit(offsets);
                    share = consumer.assignment().size();
                }
            }
        }

        private void commit(Map<TopicPartition, Long> offsets) {
            try {
                consumer.commit(offsets);
                acked.putAll(offsets);
            } catch (TidelineException e) {
                assertThat(e.code()).isEqualTo(TidelineException.Code.PARTITIONS_LOST);
                if (e.isOutcomeUnknown()) {
                    // If it was stored after all, nobody will read and commit these records again.
                    acked.putAll(consumer.committed(offsets.keySet()));
                }
            }
        }

        void awaitShare(int partitions) {
            Eventually.check(() -> {
                ended.getNow(null);
                assertThat(share).isEqualTo(partitions);
            });
        }

        @Override
        public void close() {
            closing = true;
            ended.join();
        }
    }
}
