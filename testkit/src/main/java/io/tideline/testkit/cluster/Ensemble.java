package io.tideline.testkit.cluster;

import io.tideline.model.Address;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The ports of a local cluster's ZooKeeper servers.
 *
 * @param peerPorts two for each member, for following and for electing. A lone server has none
 */
public record Ensemble(List<Integer> clientPorts, List<Integer> peerPorts) {

    public static Ensemble onFreePorts(int size, Ports besides) {
        if (size == 1) {
            return new Ensemble(List.of(besides.zooKeeperPort()), List.of());
        }
        List<Integer> ports = besides.othersFree(3 * size);
        return new Ensemble(ports.subList(0, size), ports.subList(size, ports.size()));
    }

    public List<Integer> ids() {
        return IntStream.rangeClosed(1, clientPorts.size()).boxed().toList();
    }

    public Address address(int member) {
        return new Address(Ports.HOST, clientPorts.get(member - 1));
    }

    boolean isAlone() {
        return clientPorts.size() == 1;
    }

    String connectString() {
        return ids().stream().map(id -> address(id).toString()).collect(Collectors.joining(","));
    }

    Map<String, String> settingsOf(int member) {
        Map<String, String> settings = new HashMap<>();
        settings.put("clientPort", String.valueOf(address(member).port()));
        if (!isAlone()) {
            settings.put("myid", String.valueOf(member));
            for (int id : ids()) {
                settings.put(
                        "server." + id,
                        "%s:%d:%d".formatted(Ports.HOST, peerPorts.get(2 * id - 2), peerPorts.get(2 * id - 1)));
            }
        }
        return settings;
    }
}
