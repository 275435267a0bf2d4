package io.tideline.benchmarks;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.TidelineDriver;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.ClusterPlan;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.LocalCluster;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.cluster.Probes;
import io.tideline.testkit.cluster.ProxiedCluster;
import io.tideline.testkit.process.JavaCommand;
import io.tideline.v1.GetMetadataResponse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tideline's processes as {@code tideline dev} sets them up, with one ZooKeeper server. */
final class TidelineTestbed implements Testbed {
    /** A fenced broker waits twice as long each time before it returns. From the third time, a restart is quicker. */
    private static final int FENCINGS_TO_SIT_OUT = 2;

    private final ClusterPlan plan;
    private final LocalCluster processes;
    private final @Nullable ProxiedCluster proxies;
    private final Probes probes;
    private final Multiset<Integer> fencings = HashMultiset.create();

    private TidelineTestbed(ClusterPlan plan, LocalCluster processes, @Nullable ProxiedCluster proxies) {
        this.plan = plan;
        this.processes = processes;
        this.proxies = proxies;
        this.probes = new Probes(plan);
    }

    static TidelineTestbed direct(Path directory, Map<String, String> settings, Consumer<String> notices) {
        var plan = new ClusterPlan(new DevDirectory(directory), Ports.anyFree(Cluster.BROKERS), settings, java());
        return new TidelineTestbed(plan, new LocalCluster(plan, notices), null);
    }

    static TidelineTestbed proxied(Path directory, Map<String, String> settings, Consumer<String> notices)
            throws IOException {
        ProxiedCluster proxies = ProxiedCluster.open(directory, 1, settings, java(), notices);
        return new TidelineTestbed(proxies.plan(), proxies.processes(), proxies);
    }

    @Override
    public void start() throws IOException, InterruptedException {
        if (proxies == null) {
            processes.start();
        } else {
            proxies.start();
        }
    }

    @Override
    public String kafkaAddresses() {
        return proxies == null ? ClusterAddresses.of(plan.ports()).kafka() : proxies.kafkaAddresses();
    }

    @Override
    public Optional<String> grpcAddresses() {
        return Optional.of(proxies == null ? ClusterAddresses.of(plan.ports()).grpc() : proxies.grpcAddresses());
    }

    @Override
    public Optional<ProxiedCluster> proxies() {
        return Optional.ofNullable(proxies);
    }

    @Override
    public Optional<Census> census() {
        return Optional.of(Census.of(plan.ensemble().address(1)));
    }

    @Override
    public int controller() {
        return viewOf(1)
                .filter(GetMetadataResponse::hasControllerId)
                .orElseThrow()
                .getControllerId();
    }

    @Override
    public void kill(int broker) throws InterruptedException {
        processes.kill(broker);
    }

    @Override
    public void stop(int broker) throws InterruptedException {
        processes.stop(broker);
    }

    @Override
    public Repair freeze(int broker) throws IOException {
        processes.freeze(Node.broker(broker));
        return () -> processes.thaw(Node.broker(broker));
    }

    @Override
    public void restart(int broker) throws IOException, InterruptedException {
        fencings.setCount(broker, 0);
        processes.startBrokers(List.of(broker));
    }

    @Override
    public void readmit(int broker) throws IOException, InterruptedException {
        if (fencings.add(broker, 1) >= FENCINGS_TO_SIT_OUT) {
            kill(broker);
            restart(broker);
        }
    }

    /** Every broker is asked, since one that was away may still have the view from before. */
    @Override
    public boolean isInSync(String topic) {
        return plan.ports().brokerIds().stream()
                .allMatch(id -> viewOf(id).filter(view -> isInSync(topic, view)).isPresent());
    }

    List<ProcessHandle> brokers() {
        return processes.brokers().stream()
                .map(plan::homeOf)
                .map(Usage::processOf)
                .toList();
    }

    /** The brokers and ZooKeeper. */
    List<ProcessHandle> processes() {
        return Stream.concat(processes.brokers().stream(), processes.zooKeepers().stream())
                .map(plan::homeOf)
                .map(Usage::processOf)
                .toList();
    }

    Ports ports() {
        return plan.ports();
    }

    Driver driver(boolean kafkaClient, Map<String, String> producerSettings) {
        if (kafkaClient) {
            return new KafkaDriver(kafkaAddresses(), producerSettings);
        }
        Map<String, String> settings = new HashMap<>(producerSettings);
        settings.put("bootstrap.servers", grpcAddresses().orElseThrow());
        return new TidelineDriver(settings);
    }

    /** The data is thrown away, so nothing needs flushing. */
    @Override
    public void close() throws IOException {
        probes.close();
        processes.killAll();
        if (proxies == null) {
            processes.close();
        } else {
            proxies.close();
        }
    }

    private static boolean isInSync(String topic, GetMetadataResponse view) {
        return view.hasControllerId()
                && view.getTopicsList().stream()
                        .filter(described -> described.getName().equals(topic))
                        .anyMatch(described -> described.getPartitionsList().stream()
                                .allMatch(partition -> partition.getIsrCount() == partition.getReplicasCount()));
    }

    private Optional<GetMetadataResponse> viewOf(int broker) {
        return probes.metadata(plan.ports().grpc(broker));
    }

    private static JavaCommand java() {
        return JavaCommand.from(System.getenv());
    }
}
