package io.tideline.benchmarks;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.TidelineDriver;
import io.tideline.client.Admin;
import io.tideline.client.NewTopic;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.local.LocalClusterBuilder;
import io.tideline.v1.GetMetadataResponse;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Tideline's processes as {@code tideline dev} sets them up, with one ZooKeeper server. */
final class TidelineTestbed implements Testbed {
    /** A fenced broker's rejoin backoff doubles each time. From the third fencing on, a restart is quicker. */
    private static final int FENCINGS_TO_SIT_OUT = 2;

    private final LocalCluster cluster;
    private final Optional<DevSecurity> security;
    private final Multiset<Integer> fencings = HashMultiset.create();
    private Map<String, String> login = Map.of();

    TidelineTestbed(LocalClusterBuilder builder, Optional<DevSecurity> security) throws IOException {
        security.ifPresent(builder::secure);
        this.cluster = builder.brokers(BROKERS).build();
        this.security = security;
    }

    @Override
    public LocalCluster cluster() {
        return cluster;
    }

    @Override
    public void start() throws IOException, InterruptedException {
        cluster.startAll();
        if (security.isPresent()) {
            login = security.get().clientSettings(BenchmarkUser.createIn(cluster));
        }
    }

    @Override
    public Driver driver(boolean kafkaClient, Map<String, String> producerSettings) {
        return driver(cluster.addresses(), login, kafkaClient, producerSettings);
    }

    static Driver driver(
            ClusterAddresses addresses,
            Map<String, String> login,
            boolean kafkaClient,
            Map<String, String> producerSettings) {
        Map<String, String> settings = new HashMap<>(login);
        settings.put("bootstrap.servers", kafkaClient ? addresses.kafka() : addresses.grpc());
        if (kafkaClient) {
            return new KafkaDriver(settings, producerSettings);
        }
        settings.putAll(producerSettings);
        return new TidelineDriver(settings);
    }

    @Override
    public void createTopic(String name, int partitions, Map<String, String> settings) {
        createTopic(cluster.clientSettings(Map.of()), name, partitions, settings);
    }

    static void createTopic(Map<String, String> connection, String name, int partitions, Map<String, String> settings) {
        try (Admin admin = Admin.create(connection)) {
            admin.createTopic(NewTopic.named(name)
                    .withPartitions(partitions)
                    .withReplicationFactor(BenchmarkWorkload.REPLICAS)
                    .withSettings(settings));
        }
    }

    @Override
    public void deleteTopic(String name) {
        try (Admin admin = Admin.create(cluster.clientSettings(Map.of()))) {
            admin.deleteTopic(name);
        }
    }

    @Override
    public int controller() {
        return cluster.viewOf(1)
                .filter(GetMetadataResponse::hasControllerId)
                .orElseThrow()
                .getControllerId();
    }

    @Override
    public void restart(int broker) throws IOException, InterruptedException {
        fencings.setCount(broker, 0);
        cluster.start(broker);
    }

    @Override
    public void readmit(int broker) throws IOException, InterruptedException {
        if (fencings.add(broker, 1) >= FENCINGS_TO_SIT_OUT) {
            cluster.kill(broker);
            restart(broker);
        }
    }

    /** Every broker is asked, since one that was away may still have old metadata. */
    @Override
    public boolean isInSync(String topic) {
        return cluster.ports().brokerIds().stream()
                .allMatch(id ->
                        cluster.viewOf(id).filter(view -> isInSync(topic, view)).isPresent());
    }

    private static boolean isInSync(String topic, GetMetadataResponse view) {
        return view.hasControllerId()
                && view.getTopicsList().stream()
                        .filter(described -> described.getName().equals(topic))
                        .anyMatch(described -> described.getPartitionsList().stream()
                                .allMatch(partition -> partition.getIsrCount() == partition.getReplicasCount()));
    }
}
