package io.tideline.testkit.cluster;

import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.JavaCommand;
import io.tideline.testkit.process.NodeProcess;
import io.tideline.testkit.process.NodeProcess.Home;
import io.tideline.v1.GetMetadataResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * ZooKeeper and some brokers, each a child process. One thread at a time may act on each node, and interrupting that
 * thread ends any wait.
 */
public final class LocalCluster implements AutoCloseable {
    private static final Duration START_TIMEOUT = Duration.ofMinutes(3);
    private static final Duration USUAL_START = Duration.ofSeconds(10);
    private static final Duration LEADERS_TIMEOUT = Duration.ofSeconds(20);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(20);
    private static final Duration PROBE_INTERVAL = Duration.ofMillis(40);

    private final ClusterPlan plan;
    private final Ports ports;
    private final Consumer<String> notices;
    private final Probes probes;
    /** The processes that should be running. One that is being stopped has already left. */
    private final Map<Node, NodeProcess> nodes = new ConcurrentHashMap<>();

    private final Set<Node> everStarted = ConcurrentHashMap.newKeySet();

    /** @param notices told, on any thread, of what nobody asked for, such as a broker's exit */
    public LocalCluster(ClusterPlan plan, Consumer<String> notices) {
        this.plan = plan;
        this.ports = plan.ports();
        this.notices = notices;
        this.probes = new Probes(plan);
    }

    /** Returns once the cluster takes writes. Close it even if this fails. */
    public void start() throws IOException, InterruptedException {
        plan.writeSettingsFiles();
        start(zooKeepers());
        start(brokers());
        for (Node broker : brokers()) {
            awaitNodes(brokers(), broker, () -> seesWholeCluster(broker.id()));
        }
        if (!await(LEADERS_TIMEOUT, this::everyPartitionTakesWrites)) {
            notices.accept(
                    "Some partitions have no leader or too few replicas. 'tideline topic describe' shows which.");
        }
    }

    public List<Node> brokers() {
        return ports.brokerIds().stream().map(Node::broker).toList();
    }

    public List<Node> zooKeepers() {
        return plan.ensemble().ids().stream().map(Node::zooKeeper).toList();
    }

    /** Starts nodes that are down, all at once, and returns when they serve. */
    public void start(Collection<Node> down) throws IOException, InterruptedException {
        start(down, plan.java());
    }

    /** The same, from another build than the plan's. */
    public void start(Collection<Node> down, JavaCommand java) throws IOException, InterruptedException {
        for (Node node : down) {
            if (isRunning(node)) {
                throw new CommandFailure(node + " is already running.");
            }
            everStarted.add(node);
            Home home = plan.homeOf(node);
            nodes.put(
                    node,
                    node.isBroker()
                            ? NodeProcess.startBroker(home, java.with(plan.javaOptionsOfBroker(node.id())))
                            : NodeProcess.startZooKeeper(home, java));
        }
        for (Node node : down) {
            if (node.isBroker()
                    && !await(USUAL_START, () -> anyExited(down) || serves(node))
                    && probes.awaitsRecovery(ports.grpc(node.id()))) {
                notices.accept(
                        "%s is waiting, because ZooKeeper has lost data. In another terminal, run 'tideline cluster recover --as-broker %s'."
                                .formatted(node, plan.homeOf(node).settings()));
            }
            awaitNodes(down, node, () -> serves(node));
        }
        down.forEach(this::reportExitOf);
    }

    public void startBrokers(Collection<Integer> ids) throws IOException, InterruptedException {
        start(ids.stream().map(Node::broker).toList());
    }

    public boolean isRunning(int broker) {
        return isRunning(Node.broker(broker));
    }

    public boolean isRunning(Node node) {
        requireKnown(node);
        NodeProcess process = nodes.get(node);
        return process != null && process.isAlive();
    }

    public boolean serves(Node node) {
        return node.isBroker()
                ? probes.brokerIsReady(ports.http(node.id()))
                : probes.zooKeeperServes(plan.ensemble().address(node.id()));
    }

    /** The broker's own view of the cluster, if it answers. */
    public Optional<GetMetadataResponse> viewOf(int broker) {
        return probes.metadata(ports.grpc(broker));
    }

    /** Empty for a lone server, and during an election. */
    public Optional<Node> zooKeeperLeader() {
        return zooKeepers().stream()
                .filter(node -> probes.zooKeeperLeads(plan.ensemble().address(node.id())))
                .findFirst();
    }

    /** The processes that have exited although nobody stopped them. */
    public Map<Node, NodeProcess> casualties() {
        Map<Node, NodeProcess> dead = new HashMap<>(nodes);
        dead.values().removeIf(NodeProcess::isAlive);
        return dead;
    }

    public void kill(int broker) throws InterruptedException {
        kill(Node.broker(broker));
    }

    /** Sends SIGKILL, and returns when the process is gone. */
    public void kill(Node node) throws InterruptedException {
        release(node).kill();
    }

    /** Sends SIGKILL to every process. */
    public void killAll() {
        List<NodeProcess> running = List.copyOf(nodes.values());
        nodes.clear();
        // All at once, so that no broker outlives another for long enough to react.
        running.forEach(NodeProcess::sendKill);
        running.forEach(process -> process.onExit().join());
    }

    /** Sends SIGTERM, and returns the broker's exit code. An interrupt kills it. */
    public int stop(int broker) throws InterruptedException {
        NodeProcess process = release(Node.broker(broker));
        process.askToStop();
        try {
            return process.awaitExit(STOP_TIMEOUT);
        } catch (InterruptedException e) {
            process.kill();
            throw e;
        }
    }

    /** Sends SIGSTOP. */
    public void freeze(Node node) throws IOException {
        process(node).freeze();
    }

    /** Sends SIGCONT. */
    public void thaw(Node node) {
        process(node).thaw();
    }

    /** Stops the brokers in good order, and then ZooKeeper, which they need for that. */
    @Override
    public void close() throws IOException {
        Map<Node, NodeProcess> running = Map.copyOf(nodes);
        nodes.clear();
        probes.close();
        running.values().forEach(NodeProcess::thaw);
        try {
            stopAll(brokers().stream()
                    .filter(running::containsKey)
                    .map(running::get)
                    .toList());
            for (Node node : zooKeepers()) {
                NodeProcess zooKeeper = running.get(node);
                if (zooKeeper != null) {
                    // It has synced all that it acknowledged.
                    zooKeeper.kill();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("Interrupted while stopping the cluster. Its processes will end with this one.", e);
        }
        // The system will give these numbers to other processes.
        for (Node node : everStarted) {
            Files.deleteIfExists(plan.homeOf(node).pid());
        }
    }

    private static void stopAll(List<NodeProcess> processes) throws InterruptedException {
        processes.forEach(NodeProcess::askToStop);
        long deadline = System.nanoTime() + STOP_TIMEOUT.toNanos();
        for (NodeProcess process : processes) {
            process.awaitExit(Duration.ofNanos(deadline - System.nanoTime()));
        }
    }

    private NodeProcess release(Node node) {
        if (!isRunning(node)) {
            throw new CommandFailure("%s is already down. %s".formatted(node, remedyFor(node)));
        }
        return Objects.requireNonNull(nodes.remove(node));
    }

    private void requireKnown(Node node) {
        if (node.isBroker() && !brokers().contains(node)) {
            throw new CommandFailure(
                    "There is no broker %d. This cluster has %s.".formatted(node.id(), ports.brokerIds()));
        }
    }

    private void reportExitOf(Node node) {
        NodeProcess process = process(node);
        process.onExit().thenAccept(code -> {
            if (process.equals(nodes.get(node))) {
                notices.accept("%s exited with code %d. %s".formatted(node, code, remedyFor(node)));
            }
        });
    }

    private static String remedyFor(Node node) {
        return node.isBroker()
                ? "'tideline dev restart %d' brings it back.".formatted(node.id())
                : "Stop and start 'tideline dev' to bring it back.";
    }

    /** Waits until {@code awaited} is ready, and gives up as soon as one of {@code starting} exits. */
    private void awaitNodes(Collection<Node> starting, Node awaited, BooleanSupplier ready)
            throws IOException, InterruptedException {
        boolean settled = await(START_TIMEOUT, () -> anyExited(starting) || ready.getAsBoolean());
        for (Node node : starting) {
            if (!process(node).isAlive()) {
                throw new CommandFailure(
                        "%s could not start. %s".formatted(node, process(node).describeLog()));
            }
        }
        if (!settled) {
            throw new CommandFailure("%s is not ready after %d seconds. %s"
                    .formatted(
                            awaited, START_TIMEOUT.toSeconds(), process(awaited).describeLog()));
        }
    }

    private boolean anyExited(Collection<Node> starting) {
        return starting.stream().anyMatch(node -> !process(node).isAlive());
    }

    /** Polls, and returns whether the condition came true in time. */
    public static boolean await(Duration timeout, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            Thread.sleep(PROBE_INTERVAL.toMillis());
        }
        return true;
    }

    private boolean seesWholeCluster(int broker) {
        return probes.metadata(ports.grpc(broker))
                .filter(view -> view.hasControllerId() && view.getBrokersCount() >= ports.brokers())
                .isPresent();
    }

    private boolean everyPartitionTakesWrites() {
        return probes.metadata(ports.grpc(1))
                .map(GetMetadataResponse::getTopicsList)
                .filter(topics -> topics.stream()
                        .flatMap(topic -> topic.getPartitionsList().stream())
                        .allMatch(partition -> partition.hasLeaderId()
                                && partition.getIsrCount() >= Math.min(2, partition.getReplicasCount())))
                .isPresent();
    }

    private NodeProcess process(Node node) {
        return Objects.requireNonNull(nodes.get(node), node + " is down");
    }
}
