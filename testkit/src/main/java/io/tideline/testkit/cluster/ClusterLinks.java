package io.tideline.testkit.cluster;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.model.Address;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.network.AckDetector;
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
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The links to and from a cluster's brokers, laid over a {@link ProxyNetwork} so that they can be cut.
 *
 * <p>A broker advertises one address to clients and brokers alike, so that address cannot tell who calls. Each broker's
 * JVM is therefore given an HTTP proxy of its own, by the standard properties that gRPC obeys. That needs no switch in
 * the broker, and no loopback address but 127.0.0.1, which is all that macOS has. A broker in this JVM asks for its
 * {@linkplain #route route} instead.
 */
public final class ClusterLinks implements AutoCloseable {

    private static final Duration LINKS_TIMEOUT = Duration.ofSeconds(30);

    private static final String ZOOKEEPER_LISTENER = "clientPort";

    private record NodeListener(Endpoint node, String name) {}

    private final ProxyNetwork network;
    private final List<Address> grpc = new ArrayList<>();
    private final List<Address> kafka = new ArrayList<>();
    private final Ports ports;
    private final Ensemble ensemble;
    /** Where each node in this JVM last listened. */
    private final Map<NodeListener, Address> listening = new ConcurrentHashMap<>();
    /** For each broker in this JVM, its own proxy for each address that another broker advertises. */
    private final Map<Integer, Map<Address, Address>> routes = new HashMap<>();

    private final Map<Integer, BrokerOverrides> overrides;

    private ClusterLinks(ProxyNetwork network, ClusterPlan direct, Optional<Ports> forClients) throws IOException {
        this.ensemble = direct.ensemble();
        this.network = network;
        this.ports = direct.ports();
        this.overrides = ports.arePlanned() ? layLinks(direct, forClients) : layLinksInThisJvm(direct);
    }

    /** Opens the proxies, on free ports unless those for the clients of processes are chosen. */
    public static ClusterLinks open(ClusterPlan direct, Optional<Ports> forClients) throws IOException {
        var network = new ProxyNetwork();
        try {
            return new ClusterLinks(network, direct, forClients);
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
        if (!ports.arePlanned()) {
            return new ClusterAddresses(join(grpc), join(kafka), "", "");
        }
        var real = ClusterAddresses.of(ports);
        return new ClusterAddresses(join(grpc), join(kafka), real.http(), ensemble.connectString());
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

    /** Loses the broker's next acks of stored writes: in place of each, the client's connection breaks. */
    public Impairment dropAcks(int broker, int count) {
        return network.dropAcks(Endpoint.broker(broker), Endpoint.CLIENTS, count);
    }

    public int droppedAcks(int broker) {
        return network.droppedAcks(Endpoint.broker(broker), Endpoint.CLIENTS);
    }

    /** Points the proxies at a broker in this JVM. */
    public void onBrokerListening(int broker, Map<String, Integer> portsByListener) {
        onListening(Endpoint.broker(broker), portsByListener);
    }

    /** Points the proxies at the ZooKeeper server in this JVM. */
    public void onZooKeeperListening(int port) {
        onListening(Endpoint.ZOOKEEPER, Map.of(ZOOKEEPER_LISTENER, port));
    }

    /** Returns where a broker in this JVM connects in order to reach this address. */
    public Address route(int broker, Address advertised) {
        return routes.getOrDefault(broker, Map.of()).getOrDefault(advertised, advertised);
    }

    @Override
    public void close() {
        network.close();
    }

    private Map<Integer, BrokerOverrides> layLinks(ClusterPlan direct, Optional<Ports> forClients) throws IOException {
        Map<Address, Destination> byAdvertised = new HashMap<>();
        for (int id : ports.brokerIds()) {
            var destination =
                    new Destination(Endpoint.broker(id), direct.ports().grpc(id));
            Address advertised = network.proxy(
                    Endpoint.CLIENTS,
                    destination.withAcks(AckDetector::forGrpc),
                    forClients.map(chosen -> chosen.grpc(id).port()).orElse(0));
            byAdvertised.put(advertised, destination);
            grpc.add(advertised);
            kafka.add(network.proxy(
                    Endpoint.CLIENTS,
                    new Destination(Endpoint.broker(id), direct.ports().kafka(id)).withAcks(AckDetector::forKafka),
                    forClients.map(chosen -> chosen.kafka(id).port()).orElse(0)));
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

    /** The proxies hold their ports from here on, and the nodes bind any that are free, so no port is ever raced for. */
    private Map<Integer, BrokerOverrides> layLinksInThisJvm(ClusterPlan direct) throws IOException {
        for (int id : ports.brokerIds()) {
            grpc.add(network.proxy(Endpoint.CLIENTS, grpcOf(id).withAcks(AckDetector::forGrpc)));
            kafka.add(network.proxy(
                    Endpoint.CLIENTS,
                    listenerOf(Endpoint.broker(id), direct.kafkaListener()).withAcks(AckDetector::forKafka)));
        }
        Map<Integer, BrokerOverrides> overrides = new HashMap<>();
        for (int id : ports.brokerIds()) {
            Map<Address, Address> own = new HashMap<>();
            for (int other : ports.brokerIds()) {
                own.put(grpc.get(other - 1), network.proxy(Endpoint.broker(id), grpcOf(other)));
            }
            routes.put(id, own);
            Address zooKeeper = network.proxy(Endpoint.broker(id), listenerOf(Endpoint.ZOOKEEPER, ZOOKEEPER_LISTENER));
            String listeners = "GRPC://" + grpc.get(id - 1) + "," + direct.kafkaListener() + "://" + kafka.get(id - 1);
            overrides.put(
                    id,
                    new BrokerOverrides(
                            Map.of("zookeeper.connect", zooKeeper.toString(), "listeners", listeners), List.of()));
        }
        return overrides;
    }

    private Destination grpcOf(int broker) {
        return listenerOf(Endpoint.broker(broker), BrokerRegistration.GRPC_LISTENER);
    }

    private Destination listenerOf(Endpoint node, String name) {
        return new Destination(
                node, () -> Optional.ofNullable(listening.get(new NodeListener(node, name))), () -> AckDetector.NONE);
    }

    private void onListening(Endpoint node, Map<String, Integer> portsByListener) {
        portsByListener.forEach(
                (name, port) -> listening.put(new NodeListener(node, name), new Address(Ports.HOST, port)));
        network.bringUp(node);
    }

    private boolean brokersUseTheirTunnels() {
        return ports.brokerIds().stream()
                .allMatch(id -> peersOf(id).stream().allMatch(peer -> network.hasCarried(Endpoint.broker(id), peer)));
    }

    private static String join(List<Address> addresses) {
        return addresses.stream().map(Address::toString).collect(Collectors.joining(","));
    }
}
