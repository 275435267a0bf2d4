package io.tideline.testkit.cluster;

import com.google.common.base.Preconditions;
import io.tideline.model.Address;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A local cluster's ports. Kafka ports count up from {@code first}, gRPC from 100 above it, HTTP from 200 above. */
public record Ports(int first, int brokers, int zooKeeperPort) {
    public static final String HOST = "127.0.0.1";
    public static final int MAX_BROKERS = 100;

    private static final int GRPC_OFFSET = 100;
    private static final int HTTP_OFFSET = 200;
    // This range lies below the ports that Linux and macOS give to outgoing connections. One of those could take the
    // port of a broker while it is down.
    private static final int QUIET_RANGE_START = 20_000;
    private static final int QUIET_RANGE_END = 32_000;
    private static final int MAX_ATTEMPTS = 200;

    public static int highestFirstPort(int brokers) {
        return 0xFFFF - HTTP_OFFSET - (brokers - 1);
    }

    /** @throws CommandFailure if one of the ports is taken */
    public static Ports from(int first, int brokers) {
        Ports ports = withAnyZooKeeperPort(first, brokers);
        ports.all()
                .forEach(address -> whyUnusable(address).ifPresent(reason -> {
                    throw new CommandFailure(
                            ("Cannot listen on %s: %s. Stop what is using port %d, choose other ports with"
                                            + " --port, or take free ones with --port 0.")
                                    .formatted(address, reason, address.port()));
                }));
        return ports;
    }

    /** The ports of nodes that each take any free one as they start, and are reached only through proxies. */
    public static Ports unplanned(int brokers) {
        return new Ports(0, brokers, 0);
    }

    public static Ports anyFree(int brokers) {
        return Stream.generate(() -> withAnyZooKeeperPort(randomPort(), brokers))
                .limit(MAX_ATTEMPTS)
                .filter(ports -> ports.all().allMatch(Ports::isFree))
                .findFirst()
                .orElseThrow(Ports::noneFree);
    }

    private static Ports withAnyZooKeeperPort(int first, int brokers) {
        int zooKeeperPort = IntStream.generate(Ports::randomPort)
                .limit(MAX_ATTEMPTS)
                .filter(port -> port < first || port >= first + HTTP_OFFSET + brokers)
                .filter(port -> isFree(new Address(HOST, port)))
                .findFirst()
                .orElseThrow(Ports::noneFree);
        return new Ports(first, brokers, zooKeeperPort);
    }

    /** If not, there is no address to ask for. */
    boolean arePlanned() {
        return first != 0;
    }

    public List<Integer> brokerIds() {
        return IntStream.rangeClosed(1, brokers).boxed().toList();
    }

    public Address kafka(int broker) {
        return address(0, broker);
    }

    public Address grpc(int broker) {
        return address(GRPC_OFFSET, broker);
    }

    public Address http(int broker) {
        return address(HTTP_OFFSET, broker);
    }

    public Address zooKeeper() {
        return new Address(HOST, zooKeeperPort);
    }

    /** Returns free ports that this cluster does not use. */
    List<Integer> othersFree(int count) {
        List<Integer> free = IntStream.generate(Ports::randomPort)
                .limit(MAX_ATTEMPTS)
                .distinct()
                .filter(port -> all().noneMatch(address -> address.port() == port))
                .filter(port -> isFree(new Address(HOST, port)))
                .limit(count)
                .boxed()
                .toList();
        if (free.size() < count) {
            throw noneFree();
        }
        return free;
    }

    private Address address(int offset, int broker) {
        Preconditions.checkState(arePlanned(), "These brokers can be reached only through their proxies.");
        return new Address(HOST, first + offset + broker - 1);
    }

    private Stream<Address> all() {
        return brokerIds().stream().flatMap(id -> Stream.of(kafka(id), grpc(id), http(id)));
    }

    private static int randomPort() {
        return ThreadLocalRandom.current().nextInt(QUIET_RANGE_START, QUIET_RANGE_END);
    }

    private static boolean isFree(Address address) {
        return whyUnusable(address).isEmpty();
    }

    private static Optional<String> whyUnusable(Address address) {
        try (var socket = new ServerSocket()) {
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(address.host(), address.port()));
            return Optional.empty();
        } catch (IOException e) {
            return Optional.of(CommandFailure.explain(e));
        }
    }

    private static CommandFailure noneFree() {
        return new CommandFailure(
                "Found no free ports on %s between %d and %d.".formatted(HOST, QUIET_RANGE_START, QUIET_RANGE_END));
    }
}
