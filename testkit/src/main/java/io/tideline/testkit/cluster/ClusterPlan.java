package io.tideline.testkit.cluster;

import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.server.ServerProperties;
import io.tideline.server.topic.InternalTopic;
import io.tideline.settings.Settings;
import io.tideline.testkit.console.UsageException;
import io.tideline.testkit.process.JavaCommand;
import io.tideline.testkit.process.NodeProcess.Home;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Everything about a local cluster that is decided before it starts.
 *
 * @param settings broker settings, which override the defaults for a local cluster
 * @param overrides by broker id, for those that have one
 */
public record ClusterPlan(
        DevDirectory directory,
        Ports ports,
        Map<String, String> settings,
        JavaCommand java,
        Ensemble ensemble,
        Map<Integer, BrokerOverrides> overrides) {
    private static final String COMMENT =
            "'tideline dev' rewrites this file when it starts. Use -X to change a setting.";

    public ClusterPlan {
        if (directory.root().toString().contains(",")) {
            throw new UsageException("log.dirs cannot name %s, because of the comma. Choose another with --dir."
                    .formatted(directory.root()));
        }
        ServerProperties.parse(settings);
    }

    public ClusterPlan withOverrides(Map<Integer, BrokerOverrides> byBroker) {
        return new ClusterPlan(directory, ports, settings, java, ensemble, byBroker);
    }

    public Home homeOf(Node node) {
        if (node.isBroker()) {
            return directory.broker(node.id());
        }
        return ensemble.isAlone() ? directory.zooKeeper() : directory.zooKeeper(node.id());
    }

    public List<String> javaOptionsOfBroker(int id) {
        return overrides.getOrDefault(id, BrokerOverrides.NONE).javaOptions();
    }

    public void writeSettingsFiles() throws IOException {
        for (int id : ensemble.ids()) {
            Home home = homeOf(Node.zooKeeper(id));
            Map<String, String> values = new HashMap<>(ensemble.settingsOf(id));
            values.put("dataDir", home.data().toString());
            write(home, values);
        }
        for (int id : ports.brokerIds()) {
            write(directory.broker(id), settingsOfBroker(id));
        }
    }

    public Settings brokerSettings(int id) {
        return ServerProperties.parse(settingsOfBroker(id));
    }

    /** The name of the listener for Kafka's clients. */
    String kafkaListener() {
        return settings.getOrDefault("security.protocol", "PLAINTEXT");
    }

    private Map<String, String> settingsOfBroker(int id) {
        int coresEach = Math.max(1, Runtime.getRuntime().availableProcessors() / ports.brokers());
        Map<String, String> all = new HashMap<>();
        all.put("num.network.threads", String.valueOf(coresEach));
        String replicas = String.valueOf(Math.min(3, ports.brokers()));
        all.put("default.replication.factor", replicas);
        for (InternalTopic topic : InternalTopic.values()) {
            all.put(topic.replicationFactor().name(), replicas);
        }
        all.put(ClassicSettings.INITIAL_DELAY.name(), "0");
        all.put("auto.create.topics.enable", "true");
        all.putAll(settings);
        all.put("broker.id", String.valueOf(id));
        all.put("log.dirs", directory.broker(id).data().toString());
        if (ports.arePlanned()) {
            all.put("zookeeper.connect", ensemble.connectString());
            all.put(
                    "listeners",
                    "GRPC://%s,%s://%s,HTTP://%s"
                            .formatted(ports.grpc(id), kafkaListener(), ports.kafka(id), ports.http(id)));
        }
        all.putAll(overrides.getOrDefault(id, BrokerOverrides.NONE).settings());
        return all;
    }

    private static void write(Home home, Map<String, String> values) throws IOException {
        Files.createDirectories(home.directory());
        SettingsFile.write(home.settings(), COMMENT, values);
    }
}
