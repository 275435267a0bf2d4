package io.tideline.cli.dev;

import io.tideline.cli.node.PeerFirewall;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.network.Impairment;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The faults that a user has put on the running {@code dev} cluster. One thread uses it. */
final class DevFaults implements ControlSocket.Handler {
    private final LocalCluster cluster;
    private final List<Integer> brokers;
    private final Map<Integer, Impairment> paused = new HashMap<>();
    private final Set<Integer> isolated = new HashSet<>();

    DevFaults(LocalCluster cluster) {
        this.cluster = cluster;
        this.brokers = cluster.ports().brokerIds();
    }

    @Override
    public void handle(ControlSocket.Action action, int broker) throws IOException, InterruptedException {
        paused.keySet().removeIf(id -> !cluster.isRunning(id));
        switch (action) {
            case KILL -> cluster.kill(broker);
            case RESTART -> restart(broker);
            case PAUSE -> pause(broker);
            case RESUME -> resume(broker);
            case ISOLATE -> isolate(broker);
            case HEAL -> heal();
        }
    }

    /** Also ends what a {@code dev} that was killed left in force. */
    void reconnectAll() throws IOException {
        isolated.clear();
        writeFirewalls();
    }

    private void restart(int broker) throws IOException, InterruptedException {
        if (isolated.remove(broker)) {
            writeFirewalls();
        }
        paused.remove(broker);
        if (cluster.isRunning(broker)) {
            cluster.stop(broker);
        }
        cluster.start(broker);
    }

    private void pause(int broker) throws IOException {
        if (paused.containsKey(broker)) {
            throw new CommandFailure(
                    "Broker %1$d is already paused. 'tideline dev resume %1$d' lets it go on.".formatted(broker));
        }
        paused.put(broker, cluster.pause(broker));
    }

    private void resume(int broker) {
        requireRunning(broker);
        Impairment pause = paused.remove(broker);
        if (pause == null) {
            throw new CommandFailure("Broker %d is not paused.%s"
                    .formatted(
                            broker,
                            isolated.contains(broker) ? " It is isolated, which 'tideline dev heal' ends." : ""));
        }
        pause.heal();
    }

    private void isolate(int broker) throws IOException, InterruptedException {
        requireRunning(broker);
        if (brokers.size() == 1) {
            throw new CommandFailure("This cluster has no other broker to cut broker 1 off from.");
        }
        if (!isolated.add(broker)) {
            throw new CommandFailure("Broker %d is already isolated. 'tideline dev heal' ends that.".formatted(broker));
        }
        writeFirewalls();
        Thread.sleep(2 * PeerFirewall.POLL_MS);
    }

    private void heal() throws IOException, InterruptedException {
        paused.values().forEach(Impairment::heal);
        paused.clear();
        reconnectAll();
        cluster.start(brokers.stream()
                .filter(id -> !cluster.isRunning(id))
                .map(Node::broker)
                .toList());
    }

    private void requireRunning(int broker) {
        if (!cluster.isRunning(broker)) {
            throw new CommandFailure(
                    "Broker %1$d is down. 'tideline dev restart %1$d' brings it back.".formatted(broker));
        }
    }

    private void writeFirewalls() throws IOException {
        for (int id : brokers) {
            PeerFirewall.block(
                    cluster.home(id).settings(),
                    brokers.stream()
                            .filter(other -> other != id && (isolated.contains(id) || isolated.contains(other)))
                            .map(other -> cluster.ports().grpc(other).port())
                            .toList());
        }
    }
}
