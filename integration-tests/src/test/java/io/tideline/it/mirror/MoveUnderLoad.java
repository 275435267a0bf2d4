package io.tideline.it.mirror;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.kafka.Programs;
import io.tideline.it.mirror.KafkaClients.Seen;
import io.tideline.it.mirror.MixedLoad.Kind;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/** A whole move, in which producers write all along and a leader is killed on each side. */
final class MoveUnderLoad {
    private static final String MIRROR = "load";
    /** In the middle of a batch. */
    private static final int TRIMMED_TO = MixedLoad.RECORDS_PER_ROUND + 3;

    private static final TopicPartition CONSUMED = Kind.PLAIN.in("lz4");
    private static final int CONSUMED_AT_ONCE = 17;

    private final MirrorScene scene;
    private final KafkaClients source;
    private final KafkaClients target;

    MoveUnderLoad(MirrorScene scene) {
        this.scene = scene;
        this.source = scene.source();
        this.target = scene.target();
    }

    void run() throws Exception {
        MixedLoad.createTopics(source);
        TopicPartition late;
        try (MixedLoad load = new MixedLoad(source).start()) {
            load.awaitProgress();
            trimSource(TRIMMED_TO);
            awaitCompactionOfSource();
            assertThat(scene.mirror("plan", "--from", source.servers(), "--topics", "load.*")
                            .succeeds()
                            .output())
                    .contains("20 topics", CONSUMED.topic());
            scene.mirrorTopicsNamed(MIRROR);

            killLeaders(load);
            late = source.createTopic("load.late", "made", "later");
            trimSource(2 * TRIMMED_TO);
            assertGroupsRead(source, 0, "earliest");
            scene.mirror("status", MIRROR, "--wait").succeeds();
            scene.mirror("verify", MIRROR).succeeds();
            assertThat(scene.mirror("promote", MIRROR, "--timeout", "0").refusal())
                    .contains("Nothing was promoted", "load.");

            load.finish();
            assertGroupsRead(source, CONSUMED_AT_ONCE, "none");
            assertThat(scene.mirror("promote", MIRROR).succeeds().output()).contains("Promoted 21 topics");
            assertIdentical(load);
        }
        assertThat(target.committedValues(late)).containsExactly("made", "later");
        assertThat(scene.mirror("verify", MIRROR).succeeds().output()).startsWith("Identical.");
        assertGroupsRead(target, 2 * CONSUMED_AT_ONCE, "none");
        assertSameProducersCarryOn();
        assertLateWriteIsReported(late);
    }

    private void trimSource(long offset) throws ExecutionException, InterruptedException {
        source.admin()
                .deleteRecords(Kind.TRIMMED.partitions().stream()
                        .collect(toMap(partition -> partition, partition -> RecordsToDelete.beforeOffset(offset))))
                .all()
                .get();
    }

    private void awaitCompactionOfSource() {
        Eventually.check(() -> assertThat(source.read(Kind.COMPACTED.partitions(), "read_uncommitted")
                        .values())
                .allMatch(records -> records.get(records.size() - 1).offset() >= records.size()));
    }

    /** The source's first broker may be its only controller, so it is spared. Here the controller is killed. */
    private void killLeaders(MixedLoad load) throws Exception {
        var described = source.admin()
                .describeTopics(MixedLoad.partitions().stream()
                        .map(TopicPartition::topic)
                        .toList());
        int sourceLeader = described.allTopicNames().get().values().stream()
                .map(topic -> topic.partitions().get(0).leader())
                .filter(leader -> leader != null && leader.id() != 1)
                .findFirst()
                .orElseThrow()
                .id();
        int controller = scene.cluster().controller();
        assertThat(scene.cluster().admin().listTopics())
                .anyMatch(topic -> topic.name().startsWith(MIRROR)
                        && topic.partitions().get(0).leader().orElse(0) == controller);

        scene.sourceCluster().kill(sourceLeader);
        load.awaitProgress();
        scene.cluster().kill(controller);
        load.awaitProgress();
        Future<?> restarted = scene.cluster().startInBackground(controller);
        scene.sourceCluster().start(sourceLeader);
        restarted.get();
        load.awaitProgress();
    }

    /** A group of the Java client and one of librdkafka each read their next records, commit and leave. */
    private void assertGroupsRead(KafkaClients side, long from, String reset) throws IOException, InterruptedException {
        List<Long> expected =
                LongStream.range(from, from + CONSUMED_AT_ONCE).boxed().toList();
        try (Command librdkafka = Command.start(Programs.pythonWithConfluentKafka(
                        scene.directory(),
                        Programs.source("python/consume.py"),
                        side.servers(),
                        "librdkafka",
                        CONSUMED.topic(),
                        CONSUMED_AT_ONCE,
                        reset.equals("none") ? "error" : reset));
                var java = side.consumer(Map.of(
                        "group.id",
                        "java",
                        "enable.auto.commit",
                        false,
                        "auto.offset.reset",
                        reset,
                        "max.poll.records",
                        1))) {
            java.subscribe(List.of(CONSUMED.topic()));
            List<Long> read = new ArrayList<>();
            Eventually.check(() -> {
                java.poll(Duration.ofMillis(100)).forEach(record -> read.add(record.offset()));
                assertThat(read).hasSize(CONSUMED_AT_ONCE);
            });
            java.commitSync();
            assertThat(read).isEqualTo(expected);
            assertThat(librdkafka.succeeds().output().lines())
                    .isEqualTo(expected.stream().map(offset -> "0:" + offset).toList());
        }
    }

    private void assertIdentical(MixedLoad load) throws ExecutionException, InterruptedException {
        for (String isolation : List.of("read_uncommitted", "read_committed")) {
            Map<TopicPartition, List<Seen>> there = source.read(MixedLoad.partitions(), isolation);
            Map<TopicPartition, List<Seen>> here = target.read(MixedLoad.partitions(), isolation);
            for (TopicPartition partition : MixedLoad.partitions()) {
                // Each side compacts in its own time, so only the last record of each key is sure to be on both.
                boolean compacted = Kind.COMPACTED.partitions().contains(partition);
                assertThat(compacted ? lastOfEachKey(here.get(partition)) : here.get(partition))
                        .as("%s, %s", partition, isolation)
                        .isEqualTo(compacted ? lastOfEachKey(there.get(partition)) : there.get(partition));
            }
            for (String codec : MixedLoad.CODECS) {
                assertThat(here.get(Kind.PLAIN.in(codec))).hasSize((int) load.written(codec));
                assertThat(here.get(Kind.TRANSACTIONAL.in(codec)).size() == load.written(codec))
                        .as("whether %s hides the aborted records", isolation)
                        .isEqualTo(isolation.equals("read_committed"));
            }
        }
        for (TopicPartition partition : MixedLoad.partitions()) {
            assertThat(target.offset(partition, OffsetSpec.latest()))
                    .isEqualTo(source.offset(partition, OffsetSpec.latest()));
        }
        assertThat(target.offset(Kind.TRIMMED.in("gzip"), OffsetSpec.earliest()))
                .isEqualTo(2 * TRIMMED_TO);
        var topic = new ConfigResource(ConfigResource.Type.TOPIC, CONSUMED.topic());
        var settings =
                target.admin().describeConfigs(List.of(topic)).all().get().get(topic);
        assertThat(settings.get("retention.ms").value()).isEqualTo("86400000");
    }

    private static Map<String, Seen> lastOfEachKey(List<Seen> records) {
        Map<String, Seen> last = new HashMap<>();
        records.forEach(record -> last.put(record.key(), record));
        return last;
    }

    /** With the same transactional ids, and with producer ids that may well be the source's. */
    private void assertSameProducersCarryOn() throws Exception {
        Map<TopicPartition, List<Seen>> before = target.read(MixedLoad.partitions(), "read_committed");
        try (MixedLoad load = new MixedLoad(target).start()) {
            load.awaitProgress();
            load.finish();
            Eventually.check(() -> {
                Map<TopicPartition, List<Seen>> after = target.read(MixedLoad.partitions(), "read_committed");
                for (String codec : MixedLoad.CODECS) {
                    for (TopicPartition partition : List.of(Kind.PLAIN.in(codec), Kind.TRANSACTIONAL.in(codec))) {
                        assertThat(after.get(partition))
                                .hasSize(before.get(partition).size() + (int) load.written(codec));
                    }
                }
            });
        }
        scene.mirror("status", MIRROR).succeeds();
    }

    private void assertLateWriteIsReported(TopicPartition partition) throws Exception {
        source.write(partition, "to the wrong cluster");

        Eventually.check(() -> assertThat(
                        scene.cluster().admin().mirrors().describe(MIRROR).problems())
                .isNotEmpty());
        for (Command command : List.of(
                scene.mirror("status", MIRROR), scene.cluster().command(scene.directory(), "cluster", "health"))) {
            assertThat(command.refusal()).contains("promoted before", partition.toString());
        }
        assertThat(target.committedValues(partition)).containsExactly("made", "later");
        scene.mirror("delete", MIRROR).succeeds();
        assertThat(scene.mirror("list").succeeds().output()).doesNotContain(MIRROR);
    }
}
