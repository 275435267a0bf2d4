package io.tideline.testkit.cluster;

import io.tideline.model.Address;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.network.Destination;
import io.tideline.testkit.network.Endpoint;
import io.tideline.testkit.network.Impairment;
import io.tideline.testkit.network.ProxyNetwork;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The links to and from a cluster's brokers, laid over a {@link ProxyNetwork} so that they can be cut.
 *
 * <p>A broker advertises one address to clients and brokers alike, so that address cannot tell who calls. Each broker's
 * JVM is therefore given an HTTP proxy of its own, by the standard properties that gRPC obeys. That needs no switch in
 * the broker, and no loopback address but 127.0.0.1, which is all that macOS has.
 */
public final class ClusterLinks implements AutoCloseable {

    private static final Duration LINKS_TIMEOUT = Duration.ofSeconds(30);

    private final ProxyNetwork network;
    private final List<Address> grpc = new ArrayList<>();
    private final List<Address> kafka = new ArrayList<>();
    private final Ports ports;
    private final Map<Integer, BrokerOverrides> overrides;

    private ClusterLinks(ProxyNetwork network, ClusterPlan direct) throws IOException {
        this.network = network;
        this.ports = direct.ports();
        this.overrides = layLinks(direct);
    }

    /** Opens the proxies, on free ports. */
    public static ClusterLinks open(ClusterPlan direct) throws IOException {
        var network = new ProxyNetwork();
        try {
            return new ClusterLinks(network, direct);
        } catch (IOException | RuntimeException e) {
            network.close();
            throw e;
        }
    }

    /** The overrides that each broker needs to send its traffic through the proxies. */
    public Map<Integer, BrokerOverrides> overrides() {
        return overrides;
    }

    /** Fails unless the brokers use the proxies. Otherwise a cut would cut nothing, and every test would pass. */
    public void awaitUse() throws InterruptedException {
        if (!Await.within(LINKS_TIMEOUT, this::brokersUseTheirTunnels)) {
            throw new CommandFailure("The brokers bypass their proxies, so their links cannot be cut."
                    + " Remove any proxy options from the environment.");
        }
    }

    public ProxyNetwork network() {
        return network;
    }

    /** HTTP and ZooKeeper keep their real addresses. */
    public ClusterAddresses addresses() {
        var real = ClusterAddresses.of(ports);
        return new ClusterAddresses(join(grpc), join(kafka), real.http(), real.zookeeper());
    }

    /** The other brokers and ZooKeeper. */
    public List<Endpoint> peersOf(int broker) {
        return Stream.concat(
                        ports.brokerIds().stream().filter(id -> id != broker).map(Endpoint::broker),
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

    @Override
    public void close() {
        network.close();
    }

    private Map<Integer, BrokerOverrides> layLinks(ClusterPlan direct) throws IOException {
        Map<Address, Destination> byAdvertised = new HashMap<>();
        for (int id : ports.brokerIds()) {
            var destination =
                    new Destination(Endpoint.broker(id), direct.ports().grpc(id));
            Address advertised = network.proxy(Endpoint.CLIENTS, destination);
            byAdvertised.put(advertised, destination);
            grpc.add(advertised);
            kafka.add(network.proxy(
                    Endpoint.CLIENTS,
                    new Destination(Endpoint.broker(id), direct.ports().kafka(id))));
        }
        Map<Integer, BrokerOverrides> overrides = new HashMap<>();
        for (int id : ports.brokerIds()) {
            List<Address> zooKeepers = new ArrayList<>();
            for (int member : direct.ensemble().ids()) {
                zooKeepers.add(network.proxy(
                        Endpoint.broker(id),
                        new Destination(Endpoint.ZOOKEEPER, direct.ensemble().address(member))));
            }
            Address tunnel = network.tunnel(Endpoint.broker(id), byAdvertised);
            overrides.put(
                    id,
                    new BrokerOverrides(
                            Map.of(
                                    "zookeeper.connect",
                                    join(zooKeepers),
                                    "advertised.listeners",
                                    "GRPC://%s,PLAINTEXT://%s".formatted(grpc.get(id - 1), kafka.get(id - 1))),
                            List.of("-Dtideline.grpc.proxy=" + tunnel)));
        }
        return overrides;
    }

    private boolean brokersUseTheirTunnels() {
        return ports.brokerIds().stream()
                .allMatch(id -> peersOf(id).stream().allMatch(peer -> network.hasCarried(Endpoint.broker(id), peer)));
    }

    private static String join(List<Address> addresses) {
        return addresses.stream().map(Address::toString).collect(Collectors.joining(","));
    }
}
