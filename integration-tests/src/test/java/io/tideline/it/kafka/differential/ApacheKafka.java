package io.tideline.it.kafka.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.Eventually;
import io.tideline.it.kafka.Programs;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.process.NodeProcess.Home;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Uuid;

/** Three brokers of the real thing. Broker 1 is also the only controller, so it must stay up. */
final class ApacheKafka implements Brokers, AutoCloseable {
    private final Path directory;
    private final Map<String, String> settings;
    private final Ports ports = Ports.anyFree(3);
    private final Map<Integer, Process> running = new HashMap<>();

    ApacheKafka(Path directory, Map<String, String> settings) {
        this.directory = directory;
        this.settings = settings;
    }

    /** Returns before the brokers serve. */
    void formatAndStart() throws IOException, InterruptedException {
        String clusterId = Uuid.randomUuid().toString();
        for (int id : ports.brokerIds()) {
            Home home = home(id);
            Files.createDirectories(home.directory());
            SettingsFile.write(home.settings(), "Written by a test.", settingsOf(id));
            Command.start(Programs.kafka(
                            home.directory(),
                            "kafka.tools.StorageTool",
                            "format",
                            "--cluster-id=" + clusterId,
                            "--config=" + home.settings()))
                    .succeeds();
            start(id);
        }
    }

    @Override
    public Ports ports() {
        return ports;
    }

    @Override
    public void start(int id) throws IOException {
        Home home = home(id);
        running.put(
                id,
                Programs.kafka(home.directory(), "kafka.Kafka", home.settings())
                        .redirectErrorStream(true)
                        .redirectOutput(
                                ProcessBuilder.Redirect.appendTo(home.log().toFile()))
                        .start());
    }

    @Override
    public void stop(int id) throws InterruptedException {
        Process broker = running.get(id);
        broker.destroy();
        assertThat(broker.waitFor(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                .as("Kafka's broker %d has stopped", id)
                .isTrue();
    }

    @Override
    public void close() {
        running.values().forEach(broker -> broker.destroyForcibly().onExit().join());
    }

    private Map<String, String> settingsOf(int id) {
        // Kafka has no other use for the port that Tideline would give to gRPC.
        var controller = ports.grpc(1);
        Map<String, String> all = new HashMap<>(settings);
        all.put("node.id", String.valueOf(id));
        all.put("process.roles", id == 1 ? "broker,controller" : "broker");
        all.put("listeners", "PLAINTEXT://" + ports.kafka(id) + (id == 1 ? ",CONTROLLER://" + controller : ""));
        all.put("controller.quorum.voters", "1@" + controller);
        all.put("controller.listener.names", "CONTROLLER");
        all.put("log.dirs", home(id).data().toString());

        all.put("log.cleaner.dedupe.buffer.size", "2097152");
        // A follower learns of a new partition only between two fetches.
        all.put("replica.fetch.wait.max.ms", "200");
        all.put("replica.fetch.backoff.ms", "50");
        // Otherwise the epoch in a heartbeat's answer depends on the clock.
        all.put("group.consumer.assignment.interval.ms", "0");
        all.put("group.consumer.assignor.offload.enable", "false");
        // A busy machine must not cost a broker its partitions, but a restarted broker waits this long to register.
        all.put("broker.session.timeout.ms", "20000");
        return all;
    }

    private Home home(int id) {
        return new Home(directory.resolve("broker-" + id));
    }
}
