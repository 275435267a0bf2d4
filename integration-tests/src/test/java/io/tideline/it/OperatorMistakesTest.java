package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tideline.client.Producer;
import io.tideline.it.fixture.OwnClusterTestBase;
import io.tideline.it.fixture.SteadyWriter;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Wrong disks and a lost ZooKeeper, with real processes and the commands of docs/operations.md. */
@Tag("full")
class OperatorMistakesTest extends OwnClusterTestBase {
    private static final int[] ALL = {1, 2, 3};

    @Test
    void brokersThatAllStartOnEmptyDisksGetEveryRecordBackAndSayWhatHappened() throws Exception {
        startCluster(3, Map.of());
        TestTopic topic = cluster.createTopic(1);
        topic.write("paid", "shipped");
        for (int broker : ALL) {
            cluster.stop(broker);
            Files.move(cluster.home(broker).data(), directory.resolve("unmounted" + broker));
        }

        cluster.start(ALL);
        Eventually.check(() -> assertThat(illHealth()).contains("Waiting for the disk that broker 2 had before"));
        for (int broker : ALL) {
            cluster.stop(broker);
            delete(cluster.home(broker).data());
            Files.move(
                    directory.resolve("unmounted" + broker),
                    cluster.home(broker).data());
            cluster.start(broker);
        }
        topic.awaitFullIsr();

        assertThat(topic.values(0)).containsExactly("paid", "shipped");
        assertThat(illHealth()).contains("Unclean election: 1 partition");
        assertThat(cluster.metricsOf(topic.leaderOf(0))).contains("tideline_incidents{kind=\"unclean_election\"} 1");
        assertThat(tideline("cluster", "clear-incidents").result()).contains("Unclean election");
        tideline("cluster", "health", "--wait").succeeds();
    }

    @Test
    void secureClusterIsRecoveredFromAnEmptyZooKeeperWithItsUsersOffsetsAndTransactions() throws Exception {
        var dev = new DevDirectory(directory.resolve("cluster"));
        DevSecurity security = DevSecurity.prepare(dev);
        cluster = TestCluster.startSecure(dev.root(), 3, security);
        Path asBroker = cluster.home(2).settings();
        TestTopic topic = cluster.createTopic(1, Map.of("retention.ms", "-1"));
        topic.write("paid");
        cluster.admin().setOffsets("billing", Map.of(topic.partition(0), 1L));
        tideline(
                        "acl",
                        "create",
                        "--user",
                        "app",
                        "--operation",
                        "read",
                        "--topic",
                        "ord",
                        "--config",
                        dev.clientSettings())
                .succeeds();
        try (Producer producer = cluster.producer(Map.of("transactional.id", "teller"))) {
            producer.beginTransaction();
            producer.send(topic.record(0, "open during the loss")).join();
            for (int broker : ALL) {
                cluster.stop(broker);
            }
            assertThat(PosixFilePermissions.toString(
                            Files.getPosixFilePermissions(cluster.home(1).data().resolve("cluster-metadata"))))
                    .isEqualTo("rw-------");
            cluster.restartZooKeeper(OperatorMistakesTest::delete);

            Future<?> joined = cluster.startInBackground(ALL);
            Eventually.check(() -> assertThat(tideline("cluster", "recover", "--as-broker", asBroker)
                            .result())
                    .contains("1 user and 1 ACL", "brokers 1, 2, 3", "Nothing was changed"));
            assertThat(joined).isNotDone();
            tideline("cluster", "recover", "--as-broker", asBroker, "--execute").succeeds();
            joined.get();
            topic.awaitFullIsr();

            assertThat(topic.readCommitted(0)).hasSize(1);
            producer.commitTransaction();
        }
        Eventually.check(() -> assertThat(topic.readCommitted(0)).hasSize(2));
        assertThat(cluster.admin().committedOffsets("billing")).containsEntry(topic.partition(0), 1L);
        assertThat(cluster.admin().describeTopic(topic.name()).settings()).containsEntry("retention.ms", "-1");
        assertThat(tideline("acl", "list", "--config", dev.clientSettings()).result())
                .contains("User:app");
    }

    @Test
    void oldBackupUnderRunningBrokersIsNoticedAndRecoveredWithNoFailedSend() throws Exception {
        startCluster(3, Map.of());
        Path backup = directory.resolve("backup");
        cluster.restartZooKeeper(data -> copy(data, backup));
        TestTopic late = cluster.createTopic(2);

        try (SteadyWriter writer = SteadyWriter.start(late)) {
            writer.easeOff();
            cluster.restartZooKeeper(data -> {
                delete(data);
                Files.move(backup, data);
            });
            Eventually.check(() -> assertThat(illHealth()).contains("older than the copy", "cluster recover"));
            Eventually.check(() -> tideline("cluster", "recover", "--execute").succeeds());
            tideline("cluster", "health", "--wait").succeeds();

            writer.awaitProgress();
            writer.finishAndVerify();
        }
        tideline("cluster", "recover").failsWith(1, "nothing to recover");
    }

    private static void delete(Path tree) throws IOException {
        MoreFiles.deleteRecursively(tree, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    private static void copy(Path tree, Path target) throws IOException {
        for (Path path : MoreFiles.fileTraverser().depthFirstPreOrder(tree)) {
            Files.copy(path, target.resolve(tree.relativize(path)));
        }
    }
}
