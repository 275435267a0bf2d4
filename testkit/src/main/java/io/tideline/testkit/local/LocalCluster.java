package io.tideline.testkit.local;

import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.ClusterLinks;
import io.tideline.testkit.cluster.ClusterPlan;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.cluster.Probes;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.injvm.InJvmBroker;
import io.tideline.testkit.injvm.InJvmNode;
import io.tideline.testkit.injvm.InJvmZooKeeper;
import io.tideline.testkit.network.Impairment;
import io.tideline.testkit.process.Await;
import io.tideline.testkit.process.JavaCommand;
import io.tideline.testkit.process.NodeProcess;
import io.tideline.testkit.process.NodeProcess.Home;
import io.tideline.testkit.process.RunningNode;
import io.tideline.v1.GetMetadataResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * ZooKeeper and some Tideline brokers: as child processes, behind proxies, or in this JVM. One thread at a time may act on each node, and interrupting that
 * thread ends any wait.
 */
public class LocalCluster implements BrokerCluster {
    private static final Duration START_TIMEOUT = Duration.ofMinutes(3);
    private static final Duration USUAL_START = Duration.ofSeconds(10);
    private static final Duration LEADERS_TIMEOUT = Duration.ofSeconds(20);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(20);

    private final ClusterPlan plan;
    private final Ports ports;
    private final Consumer<String> notices;
    /** Null in this JVM, where a node can be asked directly. */
    private final @Nullable Probes probes;

    private final boolean inThisJvm;
    private final Optional<DevSecurity> security;
    private final Optional<ClusterLinks> links;
    /** The processes that should be running. One that is being stopped is already removed. */
    private final Map<Node, RunningNode> nodes = new ConcurrentHashMap<>();

    /** The last run of each node, which may still be ending if the wait for that was interrupted. */
    private final Map<Node, RunningNode> lastRuns = new ConcurrentHashMap<>();

    // Guarded by this.
    private boolean allKilled;

    protected LocalCluster(LocalClusterBuilder choices) throws IOException {
        ClusterPlan direct = choices.plan();
        this.ports = direct.ports();
        this.notices = choices.notices;
        this.security = choices.security;
        this.inThisJvm = choices.inThisJvm;
        this.links = choices.proxied ? Optional.of(ClusterLinks.open(direct, choices.clientPorts)) : Optional.empty();
        this.plan =
                links.map(proxies -> direct.withOverrides(proxies.overrides())).orElse(direct);
        this.probes = inThisJvm ? null : new Probes(plan);
    }

    /** @param directory holds the nodes' settings, logs and data. Data from an earlier cluster is opened again */
    public static LocalClusterBuilder builder(Path directory) {
        return new LocalClusterBuilder(directory);
    }

    /** Returns once the cluster takes writes. Close it even if this fails. */
    @Override
    public void startAll() throws IOException, InterruptedException {
        if (inThisJvm) {
            startInThisJvm();
            return;
        }
        plan.writeSettingsFiles();
        start(zooKeepers());
        start(brokers());
        for (Node broker : brokers()) {
            awaitNodes(brokers(), broker, () -> seesWholeCluster(broker.id()));
        }
        if (!Await.within(LEADERS_TIMEOUT, this::everyPartitionTakesWrites)) {
            notices.accept(
                    "Some partitions have no leader or too few replicas. 'tideline topic describe' shows which.");
        }
        if (links.isPresent()) {
            links.get().awaitUse();
        }
        if (security.isPresent()) {
            security.get().createAdministrator(plan);
        }
    }

    private void startInThisJvm() throws IOException, InterruptedException {
        if (links.isPresent()) {
            // The proxies hold the brokers' calls until ZooKeeper listens.
            start(Stream.concat(zooKeepers().stream(), brokers().stream()).toList());
        } else {
            start(zooKeepers());
            start(brokers());
        }
        for (Node broker : brokers()) {
            awaitNodes(
                    brokers(),
                    broker,
                    () -> inThisJvm(broker.id())
                            .flatMap(InJvmBroker::joined)
                            .filter(joined ->
                                    joined.partitions().view().liveBrokers().size() >= ports.brokers())
                            .isPresent());
        }
        if (security.isPresent()) {
            security.get().createAdministrator(plan);
        }
    }

    protected final void startOrClose() throws IOException, InterruptedException {
        try {
            startAll();
        } catch (IOException | InterruptedException | RuntimeException e) {
            try (this) {
                throw e;
            }
        }
    }

    public ClusterPlan plan() {
        return plan;
    }

    @Override
    public Ports ports() {
        return ports;
    }

    @Override
    public Home home(int broker) {
        return plan.directory().broker(broker);
    }

    /** The addresses that clients use, which are the proxies' if there are any. */
    public ClusterAddresses addresses() {
        return links.map(ClusterLinks::addresses).orElseGet(() -> ClusterAddresses.of(ports));
    }

    @Override
    public String bootstrapServers() {
        return addresses().kafka();
    }

    /** The addresses for Tideline's clients, with commas between. */
    public String grpcServers() {
        return addresses().grpc();
    }

    /** Adds to a Tideline client's own settings where the cluster is, and in a secure one the administrator's login. */
    public Map<String, String> clientSettings(Map<String, String> own) {
        Map<String, String> settings = new HashMap<>();
        security.ifPresent(secure -> settings.putAll(secure.clientSettings(secure.administrator())));
        settings.put("bootstrap.servers", grpcServers());
        settings.putAll(own);
        return settings;
    }

    public ClusterLinks links() {
        return links.orElseThrow(() -> new CommandFailure("Only a proxied cluster has links that can be cut."));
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

    /** As above, but runs the nodes from another build than the plan's. */
    public void start(Collection<Node> down, JavaCommand java) throws IOException, InterruptedException {
        for (Node node : down) {
            if (isRunning(node)) {
                throw new CommandFailure(node + " is already running.");
            }
            launch(node, java);
        }
        for (Node node : down) {
            if (node.isBroker()
                    && !inThisJvm
                    && !Await.within(USUAL_START, () -> anyExited(down) || serves(node))
                    && probes().awaitsRecovery(ports.grpc(node.id()))) {
                notices.accept(
                        "%s is waiting, because ZooKeeper has lost data. In another terminal, run 'tideline cluster recover --as-broker %s'."
                                .formatted(node, plan.homeOf(node).settings()));
            }
            awaitNodes(down, node, () -> serves(node));
        }
        down.forEach(this::reportExitOf);
    }

    @Override
    public void start(int... brokers) throws IOException, InterruptedException {
        start(IntStream.of(brokers).mapToObj(Node::broker).toList());
    }

    public boolean isRunning(int broker) {
        return isRunning(Node.broker(broker));
    }

    public boolean isRunning(Node node) {
        requireKnown(node);
        RunningNode process = nodes.get(node);
        return process != null && process.isAlive();
    }

    public boolean serves(Node node) {
        if (inThisJvm) {
            return nodes.get(node) instanceof InJvmNode running && running.serves();
        }
        return node.isBroker()
                ? probes().brokerIsReady(ports.http(node.id()))
                : probes().zooKeeperServes(plan.ensemble().address(node.id()));
    }

    /** The broker's own view of the cluster, if it answers. */
    public Optional<GetMetadataResponse> viewOf(int broker) {
        return probes().metadata(ports.grpc(broker));
    }

    /** The broker's present run, if it has one and that is in this JVM. */
    public Optional<InJvmBroker> inThisJvm(int broker) {
        return nodes.get(Node.broker(broker)) instanceof InJvmBroker running ? Optional.of(running) : Optional.empty();
    }

    /** Empty for a lone server, and during an election. */
    public Optional<Node> zooKeeperLeader() {
        return zooKeepers().stream()
                .filter(node -> probes().zooKeeperLeads(plan.ensemble().address(node.id())))
                .findFirst();
    }

    /** The processes that have exited although nobody stopped them. */
    public Map<Node, RunningNode> casualties() {
        Map<Node, RunningNode> dead = new HashMap<>(nodes);
        dead.values().removeIf(RunningNode::isAlive);
        return dead;
    }

    @Override
    public void kill(int... brokers) throws InterruptedException {
        for (int broker : brokers) {
            kill(Node.broker(broker));
        }
    }

    /** Sends SIGKILL, and returns when the process is gone. */
    public void kill(Node node) throws InterruptedException {
        RunningNode process = requireRunning(node);
        if (inThisJvm && links.isEmpty()) {
            throw new CommandFailure("A node in this JVM can be killed only behind proxies.");
        }
        nodes.remove(node);
        process.sendKill();
        process.awaitExit(STOP_TIMEOUT);
    }

    @Override
    public void killAll() {
        synchronized (this) {
            allKilled = true;
        }
        // ZooKeeper comes last, or the clients of brokers in this JVM would sit out a backoff before they ended.
        List<RunningNode> running = Stream.concat(brokers().stream(), zooKeepers().stream())
                .map(lastRuns::get)
                .filter(Objects::nonNull)
                .toList();
        nodes.clear();
        // All at once, so that no broker outlives another for long enough to react.
        running.forEach(RunningNode::sendKill);
        running.forEach(process -> process.onExit().join());
    }

    /** Sends SIGTERM, and returns the broker's exit code. An interrupt kills it. */
    @Override
    public int stop(int broker) throws InterruptedException {
        RunningNode process = requireRunning(Node.broker(broker));
        nodes.remove(Node.broker(broker));
        process.askToStop();
        try {
            return process.awaitExit(STOP_TIMEOUT);
        } catch (InterruptedException e) {
            if (process instanceof NodeProcess child) {
                child.kill();
            }
            throw e;
        }
    }

    @Override
    public Impairment pause(int broker) throws IOException {
        return requireRunning(Node.broker(broker)).freeze();
    }

    /** Stops the brokers in good order, and then ZooKeeper, which they need for that. */
    @Override
    public void close() throws IOException {
        Map<Node, RunningNode> running = Map.copyOf(nodes);
        nodes.clear();
        if (probes != null) {
            probes.close();
        }
        // An orderly stop needs every broker awake, and the network whole.
        running.values().forEach(RunningNode::thaw);
        links.ifPresent(proxies -> proxies.network().heal());
        try {
            stopAll(brokers().stream()
                    .filter(running::containsKey)
                    .map(running::get)
                    .toList());
            for (Node node : zooKeepers()) {
                RunningNode zooKeeper = running.get(node);
                if (zooKeeper instanceof NodeProcess child) {
                    // ZooKeeper has synced all that it acknowledged.
                    child.kill();
                } else if (zooKeeper != null) {
                    stopAll(List.of(zooKeeper));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("Interrupted while stopping the cluster. Its processes will end with this one.", e);
        } finally {
            links.ifPresent(ClusterLinks::close);
        }
        // The pid files go, because the system will give these pids to other processes.
        for (Node node : lastRuns.keySet()) {
            Files.deleteIfExists(plan.homeOf(node).pid());
        }
    }

    private void launch(Node node, JavaCommand java) throws IOException, InterruptedException {
        RunningNode last = lastRuns.get(node);
        if (last != null) {
            last.awaitExit(STOP_TIMEOUT);
        }
        // A broker that was killed and not fenced could otherwise return only after its session's timeout.
        if (last instanceof InJvmBroker dead && nodes.get(Node.zooKeeper(1)) instanceof InJvmZooKeeper zooKeeper) {
            dead.lastSession().ifPresent(zooKeeper::expire);
        }
        synchronized (this) {
            if (allKilled) {
                throw new CommandFailure("The cluster is closed.");
            }
            RunningNode run = newRun(node, java);
            lastRuns.put(node, run);
            nodes.put(node, run);
        }
    }

    private RunningNode newRun(Node node, JavaCommand java) throws IOException {
        if (inThisJvm) {
            return node.isBroker() ? InJvmBroker.start(node.id(), plan, links) : InJvmZooKeeper.start(plan, links);
        }
        Home home = plan.homeOf(node);
        return node.isBroker()
                ? NodeProcess.startBroker(home, java.with(plan.javaOptionsOfBroker(node.id())))
                : NodeProcess.startZooKeeper(home, java);
    }

    private Probes probes() {
        return Objects.requireNonNull(probes, "Only processes are probed");
    }

    private static void stopAll(List<RunningNode> processes) throws InterruptedException {
        processes.forEach(RunningNode::askToStop);
        long deadline = System.nanoTime() + STOP_TIMEOUT.toNanos();
        for (RunningNode process : processes) {
            process.awaitExit(Duration.ofNanos(deadline - System.nanoTime()));
        }
    }

    private RunningNode requireRunning(Node node) {
        if (!isRunning(node)) {
            throw new CommandFailure("%s is already down. %s".formatted(node, remedyFor(node)));
        }
        return process(node);
    }

    private void requireKnown(Node node) {
        if (node.isBroker() && !brokers().contains(node)) {
            throw new CommandFailure(
                    "There is no broker %d. This cluster has %s.".formatted(node.id(), ports.brokerIds()));
        }
    }

    private void reportExitOf(Node node) {
        RunningNode process = process(node);
        process.onExit().thenAccept(code -> {
            if (process.equals(nodes.get(node))) {
                notices.accept("%s exited with code %d. %s".formatted(node, code, remedyFor(node)));
            }
        });
    }

    private String remedyFor(Node node) {
        if (inThisJvm) {
            return "Its log is this JVM's.";
        }
        return node.isBroker()
                ? "'tideline dev restart %d' brings it back.".formatted(node.id())
                : "Stop and start 'tideline dev' to bring it back.";
    }

    /** Waits until {@code awaited} is ready, and gives up as soon as one of {@code starting} exits. */
    private void awaitNodes(Collection<Node> starting, Node awaited, BooleanSupplier ready)
            throws IOException, InterruptedException {
        boolean settled = Await.within(START_TIMEOUT, () -> anyExited(starting) || ready.getAsBoolean());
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

    private boolean seesWholeCluster(int broker) {
        return probes().metadata(ports.grpc(broker))
                .filter(view -> view.hasControllerId() && view.getBrokersCount() >= ports.brokers())
                .isPresent();
    }

    private boolean everyPartitionTakesWrites() {
        return probes().metadata(ports.grpc(1))
                .map(GetMetadataResponse::getTopicsList)
                .filter(topics -> topics.stream()
                        .flatMap(topic -> topic.getPartitionsList().stream())
                        .allMatch(partition -> partition.hasLeaderId()
                                && partition.getIsrCount() >= Math.min(2, partition.getReplicasCount())))
                .isPresent();
    }

    private RunningNode process(Node node) {
        RunningNode process = nodes.get(node);
        if (process == null) {
            throw new CommandFailure(node + " has been stopped meanwhile.");
        }
        return process;
    }
}
