package io.tideline.testkit.local;

import com.google.common.base.Preconditions;
import io.tideline.testkit.cluster.BrokerOverrides;
import io.tideline.testkit.cluster.ClusterPlan;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.cluster.Ensemble;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.process.JavaCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** The choices for a {@link LocalCluster}. The default is three brokers and one ZooKeeper server, as processes on free ports. */
public final class LocalClusterBuilder {
    private final DevDirectory directory;
    private final Map<String, String> settings = new HashMap<>();
    private int brokers = 3;
    private Optional<Ports> ports = Optional.empty();
    private int zooKeepers = 1;
    private JavaCommand java = new JavaCommand(List.of());
    private Map<Integer, BrokerOverrides> overrides = Map.of();
    Optional<Ports> clientPorts = Optional.empty();
    boolean proxied;
    boolean inThisJvm;
    Optional<DevSecurity> security = Optional.empty();
    Consumer<String> notices =
            notice -> LoggerFactory.getLogger(LocalCluster.class).warn(notice);

    LocalClusterBuilder(Path directory) {
        this.directory = new DevDirectory(directory);
    }

    public LocalClusterBuilder brokers(int count) {
        brokers = count;
        ports = Optional.empty();
        return this;
    }

    /** Chooses the ports, and with them the number of brokers. */
    public LocalClusterBuilder ports(Ports chosen) {
        ports = Optional.of(chosen);
        return this;
    }

    public LocalClusterBuilder zooKeepers(int count) {
        zooKeepers = count;
        return this;
    }

    /** Adds settings for every broker. A later value overrides an earlier one. */
    public LocalClusterBuilder settings(Map<String, String> more) {
        settings.putAll(more);
        return this;
    }

    /** Gives single brokers, by id, settings and JVM options of their own. A proxied cluster chooses these itself. */
    public LocalClusterBuilder overrides(Map<Integer, BrokerOverrides> byBroker) {
        overrides = byBroker;
        return this;
    }

    /** Switches on TLS, passwords and ACLs, and makes an administrator when the cluster starts. */
    public LocalClusterBuilder secure(DevSecurity chosen) {
        security = Optional.of(chosen);
        return this;
    }

    /** Chooses the build and the JVM options of the processes. The build must hold the {@code tideline} command. */
    public LocalClusterBuilder java(JavaCommand command) {
        java = command;
        return this;
    }

    /** Routes every link to or from a broker through a proxy, so that {@link LocalCluster#links} can cut it. */
    public LocalClusterBuilder proxied() {
        proxied = true;
        return this;
    }

    /** As above, and clients reach the proxies on these Kafka and gRPC ports, if there are any. */
    public LocalClusterBuilder proxied(Optional<Ports> forClients) {
        clientPorts = forClients;
        return proxied();
    }

    /** Runs the brokers and one ZooKeeper server in this JVM. They start sooner, and need {@link #proxied} for faults. */
    public LocalClusterBuilder inThisJvm() {
        inThisJvm = true;
        return this;
    }

    /**
     * @param listener told, on any thread, of unexpected events, such as a broker's exit. The default logs it
     */
    public LocalClusterBuilder notices(Consumer<String> listener) {
        notices = listener;
        return this;
    }

    /** Returns a cluster that has its ports, and has started no node and written no file. */
    public LocalCluster build() throws IOException {
        return new LocalCluster(this);
    }

    /** Returns a cluster that takes writes. */
    public LocalCluster start() throws IOException, InterruptedException {
        LocalCluster cluster = build();
        cluster.startOrClose();
        return cluster;
    }

    ClusterPlan plan() {
        Preconditions.checkState(!inThisJvm || zooKeepers == 1, "An ensemble needs processes.");
        Map<String, String> all = security.map(DevSecurity::brokerSettings).orElseGet(HashMap::new);
        all.putAll(settings);
        Preconditions.checkState(
                !(inThisJvm && proxied && ports.isPresent()), "Proxied brokers in this JVM choose their own ports.");
        Ports chosen = ports.orElseGet(() -> inThisJvm && proxied ? Ports.unplanned(brokers) : Ports.anyFree(brokers));
        return new ClusterPlan(directory, chosen, all, java, Ensemble.onFreePorts(zooKeepers, chosen), overrides);
    }
}
