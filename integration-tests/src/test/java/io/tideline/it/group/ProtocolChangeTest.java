package io.tideline.it.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.Consumer;
import io.tideline.client.GroupDescription;
import io.tideline.client.Producer;
import io.tideline.it.fixture.OwnClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.it.kafka.Programs;
import io.tideline.testing.Eventually;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Groups of real clients change protocol while they have members, and change back. */
@Tag("full")
class ProtocolChangeTest extends OwnClusterTestBase {
    private static final String GROUP = "rolling";
    private static final int PARTITIONS = 6;
    private static final int MEMBERS = 2;
    private static final Map<String, Object> CONSUMER = Map.of("group.protocol", "consumer");
    private static final Map<String, Object> EAGER = Map.of("group.protocol", "classic", "heartbeat.interval.ms", 100);
    private static final Map<String, Object> COOPERATIVE = Map.of(
            "group.protocol",
            "classic",
            "heartbeat.interval.ms",
            100,
            "partition.assignment.strategy",
            CooperativeStickyAssignor.class.getName());

    private static final Map<String, String> ONE_BROKER = Map.of(
            "group.consumer.heartbeat.interval.ms",
            "100",
            "group.initial.rebalance.delay.ms",
            "0",
            "offsets.topic.num.partitions",
            "1",
            "offsets.topic.replication.factor",
            "1",
            "default.replication.factor",
            "1",
            "min.insync.replicas",
            "1");

    private final Map<TopicPartition, Reader> owners = new ConcurrentHashMap<>();
    private final AtomicLongArray nextOffsets = new AtomicLongArray(PARTITIONS);
    private final Queue<String> violations = new ConcurrentLinkedQueue<>();
    private final Deque<Reader> readers = new ArrayDeque<>();

    @Test
    void everyRecordIsReadOnceAndNoPartitionHasTwoOwners() throws Exception {
        ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
        startCluster(1, ONE_BROKER);
        try (Producer producer = cluster.producer(Map.of());
                Admin admin = Admin.create(Map.of("bootstrap.servers", cluster.bootstrapServers()))) {
            TestTopic topic = cluster.createTopic(PARTITIONS);
            writer.scheduleWithFixedDelay(
                    () -> IntStream.range(0, PARTITIONS)
                            .forEach(partition -> producer.send(topic.record(partition, "paid"))),
                    0,
                    10,
                    TimeUnit.MILLISECONDS);
            try {
                roll(topic, admin, COOPERATIVE, GroupType.CLASSIC);
                roll(topic, admin, CONSUMER, GroupType.CONSUMER);
                roll(topic, admin, EAGER, GroupType.CLASSIC);
            } finally {
                writer.shutdownNow();
                readers.forEach(Reader::close);
            }
        }
        assertThat(violations).isEmpty();
    }

    @Test
    void tidelinesConsumerVisitsAGroupOfLibrdkafka() throws Exception {
        startCluster(1, ONE_BROKER);
        TestTopic topic = cluster.createTopic(PARTITIONS);
        String arguments =
                "-b %s -q -X heartbeat.interval.ms=100 -X partition.assignment.strategy=cooperative-sticky -G %s %s"
                        .formatted(cluster.bootstrapServers(), GROUP, topic.name());
        var kcat = new ProcessMember(Programs.kcat(directory, arguments));
        try {
            Eventually.check(() -> assertShares(GroupDescription.Protocol.CLASSIC, PARTITIONS));
            try (Consumer visitor = cluster.consumer(Map.of("group.id", GROUP))) {
                visitor.subscribe(List.of(topic.name()));
                Eventually.check(() -> {
                    visitor.poll(Duration.ofMillis(50));
                    assertShares(GroupDescription.Protocol.CONSUMER, PARTITIONS / 2, PARTITIONS / 2);
                });
            }
            Eventually.check(() -> assertShares(GroupDescription.Protocol.CLASSIC, PARTITIONS));
        } finally {
            kcat.kill();
        }
    }

    private void assertShares(GroupDescription.Protocol protocol, Integer... shares) {
        assertThat(cluster.admin().listGroups())
                .extracting(GroupDescription::protocol)
                .containsExactly(protocol);
        assertThat(cluster.admin().describeGroup(GROUP).members())
                .extracting(member -> member.assignment().size())
                .containsExactly(shares);
    }

    private void roll(TestTopic topic, Admin admin, Map<String, Object> protocol, GroupType typeAfterwards)
            throws Exception {
        for (int i = 0; i < MEMBERS; i++) {
            if (readers.size() == MEMBERS) {
                readers.remove().close();
            }
            readers.add(new Reader(topic, protocol));
            long[] before =
                    IntStream.range(0, PARTITIONS).mapToLong(nextOffsets::get).toArray();
            Eventually.check(() -> {
                readers.forEach(reader -> reader.running.getNow(null));
                assertThat(owners.values()).hasSize(PARTITIONS).containsAll(readers);
                assertThat(IntStream.range(0, PARTITIONS))
                        .allMatch(partition -> nextOffsets.get(partition) > before[partition]);
                ConsumerGroupDescription group = describe(admin);
                assertThat(group.groupState()).isEqualTo(GroupState.STABLE);
                assertThat(group.members()).hasSameSizeAs(readers);
            });
        }
        Eventually.check(() -> assertThat(describe(admin).type()).isEqualTo(typeAfterwards));
    }

    private static ConsumerGroupDescription describe(Admin admin) throws Exception {
        return admin.describeConsumerGroups(List.of(GROUP)).all().get().get(GROUP);
    }

    /** A consumer on a thread of its own. It commits only as it gives partitions up, so a refused commit repeats records. */
    private final class Reader implements ConsumerRebalanceListener {
        private final KafkaConsumer<String, String> consumer;
        private final CompletableFuture<Void> running;
        private volatile boolean closing;

        Reader(TestTopic topic, Map<String, Object> protocol) {
            Map<String, Object> settings = new HashMap<>(protocol);
            settings.put("group.id", GROUP);
            settings.put("auto.offset.reset", "earliest");
            settings.put("enable.auto.commit", false);
            this.consumer = topic.cluster().kafkaConsumer(settings);
            this.running = CompletableFuture.runAsync(() -> read(topic.name()), task -> new Thread(task).start());
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            for (TopicPartition partition : partitions) {
                if (owners.put(partition, this) != null) {
                    violations.add(partition + " has two owners");
                }
            }
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            consumer.commitSync(partitions.stream()
                    .collect(Collectors.toMap(
                            partition -> partition,
                            partition -> new OffsetAndMetadata(nextOffsets.get(partition.partition())))));
            partitions.forEach(owners::remove);
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            violations.add("a member lost " + partitions);
            partitions.forEach(owners::remove);
        }

        void close() {
            closing = true;
            running.join();
        }

        private void read(String topic) {
            try (consumer) {
                consumer.subscribe(List.of(topic), this);
                while (!closing) {
                    consumer.poll(Duration.ofMillis(50)).forEach(record -> {
                        long expected = nextOffsets.getAndSet(record.partition(), record.offset() + 1);
                        if (record.offset() != expected) {
                            violations.add("partition %d went from %d to %d"
                                    .formatted(record.partition(), expected, record.offset()));
                        }
                    });
                }
            }
        }
    }
}
