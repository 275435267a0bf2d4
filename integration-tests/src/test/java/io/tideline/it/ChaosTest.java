package io.tideline.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.tideline.client.Admin;
import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.NewTopic;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.client.TopicPartition;
import io.tideline.it.fixture.BrokerLeaks;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.TestJava;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.local.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class ChaosTest {
    @TempDir
    Path directory;

    @AfterEach
    void noBrokerLeaked() throws IOException {
        BrokerLeaks.assertNoneLoggedUnder(directory);
    }

    @Test
    void aShortRunLosesNothingAndLeavesAReport() throws Exception {
        try (Command chaos = chaos("--duration", "8s", "--faults", "kill,lose-tail,link")) {
            JsonObject result = chaos.jsonResult();

            assertThat(result.get("violations").getAsLong()).isZero();
            assertThat(result.get("acked").getAsLong()).isPositive();
            assertThat(result.get("faults").getAsLong()).isPositive();
            assertThat(file("report.html"))
                    .content()
                    .contains("Passed", "<svg", "Broker 3")
                    .doesNotContain("http", "{{");
            assertThat(file("history/chaos-0.sends.csv")).content().contains("p1-0-0,ACKED");
        }
    }

    @Test
    void withAcksOneACutOffLeaderLosesWhatItAcked() throws Exception {
        try (Command chaos = chaos("--duration", "5s", "--acks", 1)) {
            chaos.failsWith(1, "--seed 1 --duration 5s --acks 1");

            assertThat(violationsOf(chaos, "lost")).isPositive();
            // Consumers read only what is committed, and the replicas agree again, whatever the acks.
            assertThat(violationsOf(chaos, "read-then-cut")).isZero();
            assertThat(violationsOf(chaos, "diverged")).isZero();
        }
    }

    @Test
    void aBrokerThatDiesUnaskedFailsTheRun() throws Exception {
        try (Command chaos = chaos("--faults", "reset")) {
            Eventually.check(() -> assertThat(chaos.errors()).contains("Reset every connection"));
            long pid = Long.parseLong(Files.readString(file("broker-2/pid")).strip());
            ProcessHandle.of(pid).orElseThrow().destroyForcibly();

            chaos.failsWith(1, "The run failed");
            assertThat(violationsOf(chaos, "died")).isOne();
            assertThat(violationsOf(chaos, "no-convergence")).isPositive();
            assertThat(violationsOf(chaos, "lost")).isZero();
        }
    }

    @Test
    void evenAFrozenBrokerEndsWhenTheCommandIsKilled() throws Exception {
        try (Command chaos = chaos("--faults", "pause")) {
            // Six servers, and the shell that holds one of them stopped.
            List<ProcessHandle> children =
                    Eventually.get(() -> chaos.handle().children().toList(), all -> all.size() > 6);

            chaos.handle().destroyForcibly();

            // An orphan that nobody has reaped yet still counts as alive, but has no command any more.
            Eventually.check(() -> assertThat(children)
                    .allMatch(child -> child.info().command().isEmpty()));
        }
    }

    @Test
    void producingAndConsumingGoOnWithoutZooKeeperAndAllHealsWhenItReturns() throws Exception {
        var java = TestJava.with("-XX:TieredStopAtLevel=1");
        List<String> notices = new CopyOnWriteArrayList<>();
        try (var cluster = LocalCluster.builder(directory)
                .zooKeepers(3)
                .proxied()
                .settings(Map.of("zookeeper.session.timeout.ms", "3000"))
                .java(java)
                .notices(notices::add)
                .start()) {
            Map<String, String> settings = cluster.clientSettings(Map.of());
            try (Admin admin = Admin.create(settings)) {
                admin.createTopic(NewTopic.named("t"));
                awaitFullIsr(admin);
                for (Node zooKeeper : cluster.zooKeepers()) {
                    cluster.kill(zooKeeper);
                }

                // For longer than two sessions, so that every broker has given up on its own.
                long untilNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(7);
                do {
                    writeAndReadBack(settings, "t");
                } while (System.nanoTime() - untilNanos < 0);

                cluster.start(cluster.zooKeepers());
                Eventually.check(
                        () -> assertThat(admin.describeCluster().controller()).isPresent());
                admin.createTopic(NewTopic.named("after").withReplicationFactor(1));
                writeAndReadBack(settings, "after");
                writeAndReadBack(settings, "t");
                awaitFullIsr(admin);
            }
            assertThat(notices).isEmpty();
        }
    }

    /** With new clients, which have nothing cached. */
    private static void writeAndReadBack(Map<String, String> settings, String topic) {
        byte[] value = UUID.randomUUID().toString().getBytes(UTF_8);
        var partition = new TopicPartition(topic, 0);
        try (Producer producer = Producer.create(settings);
                Consumer consumer = Consumer.create(settings)) {
            long offset = producer.send(ProducerRecord.of(topic, value))
                    .join()
                    .offset()
                    .orElseThrow();
            consumer.assign(List.of(partition));
            consumer.seek(partition, offset);
            assertThat(consumer.poll(Eventually.PATIENCE))
                    .extracting(ConsumerRecord::value)
                    .containsExactly(value);
        }
    }

    private static void awaitFullIsr(Admin admin) {
        Eventually.check(() ->
                assertThat(admin.describeTopic("t").partitions().get(0).isr()).hasSize(3));
    }

    private Command chaos(Object... arguments) throws IOException {
        return Command.start(
                directory,
                Stream.concat(Stream.of("chaos", "--seed", 1, "--format", "json"), Stream.of(arguments))
                        .toArray());
    }

    private static long violationsOf(Command chaos, String check) throws IOException {
        return chaos.json()
                .getAsJsonObject()
                .getAsJsonObject("checks")
                .get(check)
                .getAsLong();
    }

    private Path file(String name) {
        return directory.resolve(".tideline/chaos").resolve(name);
    }
}
