package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.TidelineDriver;
import io.tideline.client.Admin;
import io.tideline.client.NewTopic;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.NodeProcess.Home;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tideline as a user gets it, from {@code bin/tideline dev}. */
final class TidelineCluster implements Cluster {
    private final Path launcher;
    private final DevDirectory directory;
    private final Map<String, String> brokerSettings;
    private final boolean secure;
    private Map<String, String> asAdministrator = Map.of();
    private Map<String, String> asUser = Map.of();
    private @Nullable Process dev;
    private @Nullable ClusterAddresses addresses;

    TidelineCluster(Path launcher, Path directory, Map<String, String> brokerSettings, boolean secure) {
        this.launcher = launcher;
        this.directory = new DevDirectory(directory);
        this.brokerSettings = brokerSettings;
        this.secure = secure;
    }

    @Override
    public void start() throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                launcher.toString(),
                "dev",
                "--port",
                "0",
                "--dir",
                directory.root().toString()));
        command.addAll(List.of("-X", "log.segment.delete.delay.ms=" + DELETE_DELAY_MS));
        if (secure) {
            command.add("--secure");
        }
        brokerSettings.forEach((name, value) -> command.addAll(List.of("-X", name + "=" + value)));
        Process started = new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        dev = started;
        Waiting.until("Tideline to start", () -> Files.exists(directory.addresses()) || !started.isAlive());
        if (!started.isAlive()) {
            throw new CommandFailure("Tideline did not start. The reason is above.");
        }
        addresses = ClusterAddresses.read(directory.addresses());
        if (secure) {
            asAdministrator = SettingsFile.read(directory.clientSettings());
            asUser = BenchmarkUser.create(launcher, directory, addresses().grpc());
        }
    }

    @Override
    public Driver driver(boolean kafkaClient, Map<String, String> producerSettings) {
        if (kafkaClient) {
            return new KafkaDriver(connection(addresses().kafka(), asUser), producerSettings);
        }
        Map<String, String> settings = new HashMap<>(producerSettings);
        settings.putAll(connection(addresses().grpc(), asUser));
        return new TidelineDriver(settings);
    }

    @Override
    public void createTopic(String name, int partitions, Map<String, String> settings) {
        try (Admin admin = admin()) {
            admin.createTopic(NewTopic.named(name)
                    .withPartitions(partitions)
                    .withReplicationFactor(Workload.REPLICAS)
                    .withSettings(settings));
        }
    }

    @Override
    public void deleteTopic(String name) {
        try (Admin admin = admin()) {
            admin.deleteTopic(name);
        }
    }

    @Override
    public List<ProcessHandle> brokers() {
        return brokerHomes().map(Usage::processOf).toList();
    }

    @Override
    public List<ProcessHandle> processes() {
        return Stream.concat(brokerHomes(), Stream.of(directory.zooKeeper()))
                .map(Usage::processOf)
                .toList();
    }

    @Override
    public List<Path> logDirectories() {
        return brokerHomes().map(Home::data).toList();
    }

    @Override
    public void close() {
        if (dev != null) {
            dev.destroy();
            dev.onExit().join();
        }
    }

    private Stream<Home> brokerHomes() {
        return IntStream.rangeClosed(1, BROKERS).mapToObj(directory::broker);
    }

    private Admin admin() {
        return Admin.create(connection(addresses().grpc(), asAdministrator));
    }

    private static Map<String, String> connection(String bootstrap, Map<String, String> login) {
        Map<String, String> settings = new HashMap<>(login);
        settings.put("bootstrap.servers", bootstrap);
        return settings;
    }

    private ClusterAddresses addresses() {
        return Objects.requireNonNull(addresses, "not started");
    }
}
