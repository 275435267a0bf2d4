package io.tideline.it.mirror;

import io.tideline.it.kafka.Programs;
import io.tideline.testkit.local.KafkaCluster;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The source is Kafka 3.9 on ZooKeeper, which has older versions of every request, and older transactions. */
@Tag("full")
class MirrorFromZooKeeperKafkaTest {
    @Test
    void everyKindOfTopicAndGroupMovesUnderLoad(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws Exception {
        var kafka = new KafkaCluster(
                Programs.installed("kafka-zookeeper"),
                Programs.SMALL_JVM,
                directory.resolve("kafka"),
                KafkaCluster.ON_ZOOKEEPER,
                QuickKafkaSettings.with(
                        Map.of("zookeeper.session.timeout.ms", "4000", "zookeeper.connection.timeout.ms", "60000")));
        try (MirrorScene scene = MirrorScene.start(directory, kafka)) {
            new MoveUnderLoad(scene).run();
        }
    }
}
