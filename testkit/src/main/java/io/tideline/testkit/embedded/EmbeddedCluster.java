package io.tideline.testkit.embedded;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tideline.model.PartitionName;
import io.tideline.server.kafka.KafkaWarmUp;
import io.tideline.server.topic.InternalTopic;
import io.tideline.testkit.TestBroker;
import io.tideline.testkit.TidelineCluster;
import io.tideline.testkit.local.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The {@link TidelineCluster}: a proxied {@link LocalCluster} in this JVM, in a temporary directory. */
public final class EmbeddedCluster implements TidelineCluster {
    /** What suits a test, beyond the defaults of any local cluster. */
    private static final Map<String, String> DEFAULTS = Map.ofEntries(
            Map.entry("offsets.topic.num.partitions", "1"),
            Map.entry("transaction.state.log.num.partitions", "1"),
            Map.entry("broker.session.timeout.ms", "1000"),
            Map.entry("zookeeper.session.timeout.ms", "4000"),
            // Leaders move only when the test says so.
            Map.entry("auto.leader.rebalance.enable", "false"),
            Map.entry("group.min.session.timeout.ms", "100"),
            Map.entry("group.consumer.min.session.timeout.ms", "1000"),
            Map.entry("group.consumer.min.heartbeat.interval.ms", "100"),
            Map.entry("group.consumer.heartbeat.interval.ms", "500"),
            Map.entry("num.network.threads", "1"),
            Map.entry("num.io.threads", "2"));

    private static final Set<String> CHOSEN_BY_THE_KIT = Set.of(
            "broker.id", "node.id", "log.dir", "log.dirs", "zookeeper.connect", "listeners", "advertised.listeners");

    private final Path directory;
    private final LocalCluster local;
    private final List<EmbeddedBroker> brokers;
    private final ClusterControl control;
    private final Object closing = new Object();
    private volatile boolean closed;

    private EmbeddedCluster(Path directory, LocalCluster local) {
        this.directory = directory;
        this.local = local;
        this.brokers = local.ports().brokerIds().stream()
                .map(id -> new EmbeddedBroker(id, local, this::checkOpen))
                .toList();
        this.control = new ClusterControl(brokers);
    }

    /** {@link TidelineCluster.Builder} calls this by name, since the two may be in different class loaders. */
    public static TidelineCluster start(int brokers, Map<String, String> settings, Map<String, Integer> topics) {
        for (String name : settings.keySet()) {
            if (CHOSEN_BY_THE_KIT.contains(name.strip())) {
                throw new IllegalArgumentException("The test kit chooses %s itself. Leave it out.".formatted(name));
            }
        }
        // The first Kafka client would otherwise wait for these classes, and much of a start leaves a core idle.
        var warmUp = new Thread(KafkaWarmUp::loadClasses, "tideline-warm-up");
        warmUp.start();
        try {
            return startCluster(brokers, settings, topics);
        } finally {
            Uninterruptibles.joinUninterruptibly(warmUp);
        }
    }

    private static TidelineCluster startCluster(
            int brokers, Map<String, String> settings, Map<String, Integer> topics) {
        EmbeddedCluster cluster = KitExceptions.call(() -> prepare(brokers, settings));
        try {
            KitExceptions.run(() -> {
                cluster.local.startAll();
                cluster.control.createFirstTopics(topics);
                cluster.control.awaitHealthy();
            });
            return cluster;
        } catch (RuntimeException | Error e) {
            try (cluster) {
                throw e;
            }
        }
    }

    private static EmbeddedCluster prepare(int brokers, Map<String, String> settings) throws IOException {
        // The pid tells whose directory it is, should this JVM die before the cluster is closed.
        Path directory =
                Files.createTempDirectory("tideline-" + ProcessHandle.current().pid() + "-");
        try {
            return new EmbeddedCluster(
                    directory,
                    LocalCluster.builder(directory)
                            .brokers(brokers)
                            .inThisJvm()
                            .proxied()
                            .settings(DEFAULTS)
                            .settings(settings)
                            .build());
        } catch (IOException | RuntimeException | Error e) {
            Files.delete(directory);
            throw e;
        }
    }

    @Override
    public String bootstrapServers() {
        return local.bootstrapServers();
    }

    @Override
    public String grpcServers() {
        return local.grpcServers();
    }

    @Override
    public void createTopic(String name, int partitions, Map<String, String> settings) {
        checkOpen();
        KitExceptions.run(() -> control.createTopic(name, partitions, settings));
    }

    @Override
    public List<TestBroker> brokers() {
        return List.copyOf(brokers);
    }

    @Override
    public TestBroker broker(int id) {
        if (id < 1 || id > brokers.size()) {
            throw new IllegalArgumentException(
                    "There is no broker %d. This cluster has 1 to %d.".formatted(id, brokers.size()));
        }
        return brokers.get(id - 1);
    }

    @Override
    public TestBroker leaderOf(String topic, int partition) {
        return find(() -> control.leaderOf(new PartitionName(topic, partition)));
    }

    @Override
    public TestBroker coordinatorOfGroup(String group) {
        return find(() -> control.leaderOf(control.partitionOf(InternalTopic.OFFSETS, group)));
    }

    @Override
    public TestBroker coordinatorOfTransaction(String transactionalId) {
        return find(() -> control.leaderOf(control.partitionOf(InternalTopic.TRANSACTIONS, transactionalId)));
    }

    @Override
    public TestBroker moveLeader(String topic, int partition) {
        return find(() -> control.moveLeader(new PartitionName(topic, partition)));
    }

    @Override
    public TestBroker moveCoordinatorOfGroup(String group) {
        return find(() -> control.moveLeader(control.partitionOf(InternalTopic.OFFSETS, group)));
    }

    @Override
    public TestBroker moveCoordinatorOfTransaction(String transactionalId) {
        return find(() -> control.moveLeader(control.partitionOf(InternalTopic.TRANSACTIONS, transactionalId)));
    }

    @Override
    public synchronized void heal() {
        checkOpen();
        brokers.forEach(EmbeddedBroker::endFaults);
        // They start together, since one may be unable to serve until another is back.
        KitExceptions.run(() -> local.start(
                local.brokers().stream().filter(node -> !local.isRunning(node)).toList()));
    }

    @Override
    public void awaitHealthy() {
        checkOpen();
        KitExceptions.run(control::awaitHealthy);
    }

    /** The data is about to be deleted, so the brokers are killed, which is quicker than a stop. */
    @Override
    public void close() {
        closed = true;
        boolean interrupted = Thread.interrupted();
        try {
            KitExceptions.run(this::destroy);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void destroy() throws IOException {
        synchronized (closing) {
            if (Files.exists(directory)) {
                try (local) {
                    local.killAll();
                } finally {
                    MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
                }
            }
        }
    }

    private TestBroker find(KitExceptions.Call<Integer> id) {
        checkOpen();
        return broker(KitExceptions.call(id));
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("The cluster is closed.");
        }
    }
}
