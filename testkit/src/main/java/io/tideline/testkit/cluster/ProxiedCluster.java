package io.tideline.testkit.cluster;

import io.tideline.model.Address;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.network.Destination;
import io.tideline.testkit.network.Endpoint;
import io.tideline.testkit.network.Impairment;
import io.tideline.testkit.network.Network;
import io.tideline.testkit.process.JavaCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Three brokers and some ZooKeeper servers, with every link to or from a broker laid over a {@link Network}. Signals
 * go through {@link #processes}.
 *
 * <p>A broker advertises one address to clients and brokers alike, so that address cannot tell who calls. Each broker's
 * JVM is therefore given an HTTP proxy of its own, by the standard properties that gRPC obeys. That needs no switch in
 * the broker, and no loopback address but 127.0.0.1, which is all that macOS has.
 */
public final class ProxiedCluster implements AutoCloseable {
    public static final List<Integer> BROKERS = List.of(1, 2, 3);

    private static final Duration LINKS_TIMEOUT = Duration.ofSeconds(30);

    private final Network network;
    private final List<Address> grpc = new ArrayList<>();
    private final List<Address> kafka = new ArrayList<>();
    private final ClusterPlan plan;
    private final LocalCluster processes;

    private ProxiedCluster(Network network, ClusterPlan direct, Consumer<String> notices) throws IOException {
        this.network = network;
        this.plan = direct.withDetours(layLinks(direct));
        this.processes = new LocalCluster(plan, notices);
    }

    /**
     * Opens the proxies, on free ports, and starts no process yet.
     *
     * @param settings for every broker
     * @param notices told, on any thread, of what nobody asked for, such as a broker's exit
     */
    public static ProxiedCluster open(
            Path directory, int zooKeepers, Map<String, String> settings, JavaCommand java, Consumer<String> notices)
            throws IOException {
        Ports ports = Ports.anyFree(BROKERS.size());
        var direct = new ClusterPlan(
                new DevDirectory(directory), ports, settings, java, Ensemble.onFreePorts(zooKeepers, ports), Map.of());
        var network = new Network();
        try {
            return new ProxiedCluster(network, direct, notices);
        } catch (IOException | RuntimeException e) {
            network.close();
            throw e;
        }
    }

    /** Returns once the cluster takes writes. Close it even if this fails. */
    public void start() throws IOException, InterruptedException {
        processes.start();
        // Otherwise a cut would cut nothing, and every run would pass.
        if (!LocalCluster.await(LINKS_TIMEOUT, this::brokersUseTheirTunnels)) {
            throw new CommandFailure("The brokers bypass their proxies, so their links cannot be cut."
                    + " Remove any proxy options from the environment.");
        }
    }

    public LocalCluster processes() {
        return processes;
    }

    public Network network() {
        return network;
    }

    /** Its ports are the real ones, which no cut affects. */
    public ClusterPlan plan() {
        return plan;
    }

    /** For Tideline's clients, with commas between. */
    public String grpcAddresses() {
        return join(grpc);
    }

    /** For Kafka's clients, with commas between. */
    public String kafkaAddresses() {
        return join(kafka);
    }

    /** The other brokers and ZooKeeper. */
    public static List<Endpoint> peersOf(int broker) {
        return Stream.concat(
                        BROKERS.stream().filter(id -> id != broker).map(Endpoint::broker),
                        Stream.of(Endpoint.ZOOKEEPER))
                .toList();
    }

    /** Cuts a broker off from the other brokers and ZooKeeper. Clients still reach it. */
    public Impairment isolateFromCluster(int broker) {
        return Impairment.allOf(peersOf(broker).stream()
                .map(peer -> network.cut(Endpoint.broker(broker), peer))
                .toList());
    }

    /** Cuts a broker off from everybody. */
    public Impairment isolate(int broker) {
        return Impairment.allOf(
                List.of(isolateFromCluster(broker), network.cut(Endpoint.broker(broker), Endpoint.CLIENTS)));
    }

    /** Cuts the link between two brokers, both ways. */
    public Impairment cutLink(int one, int other) {
        return network.cut(Endpoint.broker(one), Endpoint.broker(other));
    }

    /** Heals the network first, because an orderly stop needs it. */
    @Override
    public void close() throws IOException {
        try (network) {
            network.heal();
            processes.close();
        }
    }

    private Map<Integer, Detour> layLinks(ClusterPlan direct) throws IOException {
        Map<Address, Destination> byAdvertised = new HashMap<>();
        for (int id : BROKERS) {
            var destination =
                    new Destination(Endpoint.broker(id), direct.ports().grpc(id));
            Address advertised = network.proxy(Endpoint.CLIENTS, destination);
            byAdvertised.put(advertised, destination);
            grpc.add(advertised);
            kafka.add(network.proxy(
                    Endpoint.CLIENTS,
                    new Destination(Endpoint.broker(id), direct.ports().kafka(id))));
        }
        Map<Integer, Detour> detours = new HashMap<>();
        for (int id : BROKERS) {
            List<Address> zooKeepers = new ArrayList<>();
            for (int member : direct.ensemble().ids()) {
                zooKeepers.add(network.proxy(
                        Endpoint.broker(id),
                        new Destination(Endpoint.ZOOKEEPER, direct.ensemble().address(member))));
            }
            Address tunnel = network.tunnel(Endpoint.broker(id), byAdvertised);
            detours.put(
                    id,
                    new Detour(
                            Map.of(
                                    "zookeeper.connect",
                                    join(zooKeepers),
                                    "advertised.listeners",
                                    "GRPC://%s,PLAINTEXT://%s".formatted(grpc.get(id - 1), kafka.get(id - 1))),
                            List.of("-Dtideline.grpc.proxy=" + tunnel)));
        }
        return detours;
    }

    private boolean brokersUseTheirTunnels() {
        return BROKERS.stream()
                .allMatch(id -> peersOf(id).stream().allMatch(peer -> network.hasCarried(Endpoint.broker(id), peer)));
    }

    private static String join(List<Address> addresses) {
        return addresses.stream().map(Address::toString).collect(Collectors.joining(","));
    }
}
