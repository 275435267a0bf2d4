package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.Producer;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.Neighbour;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.model.Address;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker gets more connections, on each of its listeners, than it may have files open. */
@Tag("full")
class ConnectionFloodTest {
    private static final int MAX_OPEN_FILES = 1_024;

    @Test
    void logsStillRollAndARestartedBrokerStillGetsIn(@TempDir Path directory) throws Exception {
        Path prlimit = Prerequisites.program("prlimit");
        List<Socket> flood = new ArrayList<>();
        try (TestCluster cluster = TestCluster.start(directory, 3, Map.of("auto.leader.rebalance.enable", "false"));
                Producer producer = cluster.producer(Map.of());
                Neighbour neighbour = new Neighbour(cluster)) {
            TestTopic topic = cluster.createTopic(1, Map.of("segment.bytes", "1024"));
            int leader = topic.leaderOf(0);
            int follower = topic.followersOf(0)[0];
            producer.send(topic.record(0, "before")).join();
            String pid = Files.readString(cluster.home(leader).pid()).strip();
            Command.program(directory, prlimit.toString(), "--pid", pid, "--nofile=" + MAX_OPEN_FILES)
                    .succeeds();

            connect(cluster.ports().kafka(leader), flood);
            connect(cluster.ports().grpc(leader), flood);
            connect(cluster.ports().http(leader), flood);
            Eventually.check(() -> assertThat(cluster.logOf(leader))
                    .contains("384 client connections are open already", "64 HTTP connections are open already"));
            neighbour.assertUndisturbed();
            cluster.stop(follower);
            cluster.start(follower);
            for (int i = 0; i < 20; i++) {
                assertThat(producer.send(topic.record(0, "x".repeat(800)))).succeedsWithin(Duration.ofSeconds(10));
            }

            Eventually.check(() -> assertThat(topic.batchesOn(follower, 0)).isEqualTo(topic.batchesOn(leader, 0)));
            assertThat(cluster.logOf(leader)).doesNotContainIgnoringCase("too many open files");
            close(flood);
            topic.awaitFullIsr();
            assertThat(topic.leaderOf(0)).isEqualTo(leader);
            assertThat(topic.values(0)).hasSize(21);
        } finally {
            close(flood);
        }
    }

    private static void connect(Address address, List<Socket> flood) throws IOException {
        for (int i = 0; i < MAX_OPEN_FILES; i++) {
            flood.add(new Socket(address.host(), address.port()));
        }
    }

    private static void close(List<Socket> flood) throws IOException {
        for (Socket socket : flood) {
            socket.close();
        }
    }
}
