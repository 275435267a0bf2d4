package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.tideline.coordinator.cluster.controller.AlterSettings;
import io.tideline.coordinator.cluster.image.MetadataCache;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.Revision;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.coordinator.cluster.image.Versioned;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.recovery.MetadataRecovery;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.log.disk.SimDisk;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.topic.InternalTopic;
import io.tideline.server.topic.TopicOperations;
import io.tideline.thread.LoopThreads;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.slf4j.LoggerFactory;

/** Simulated brokers, network and ZooKeeper. Nothing happens except inside {@link #runUntil} and {@link #runFor}. */
final class SimCluster {
    static final String MIRROR = "move";

    private static final long PATIENCE_MS = 120_000;

    static {
        // Faults are normal here, and logging them takes longer than simulating them. Try -Dsim.log=INFO.
        ((Logger) LoggerFactory.getLogger("io.tideline")).setLevel(Level.toLevel(System.getProperty("sim.log", "OFF")));
    }

    private final RandomGenerator random;
    private final Scheduler scheduler;
    private final SimZooKeeper zooKeeper;
    private final SimNetwork network;
    private final SimSource source;
    private final SimZooKeeper.Client observer;
    private final MetadataCache stored;
    private final List<SimBroker> brokers = new ArrayList<>();
    private final List<Runnable> invariants = new ArrayList<>();
    private MetadataImage lost;

    SimCluster(long seed, int size, Map<String, String> settings) {
        random = new SplittableRandom(seed);
        scheduler = new Scheduler(random);
        zooKeeper = new SimZooKeeper(scheduler);
        network = new SimNetwork(scheduler, random, this::broker);
        source = new SimSource(scheduler, random);
        observer = zooKeeper.newClient();
        stored = new MetadataCache(observer, () -> {});
        stored.connect();
        for (int id = 1; id <= size; id++) {
            brokers.add(new SimBroker(this, id, settings));
        }
    }

    /** Broker 1 is the controller. */
    static SimCluster withBrokers(int size) {
        return withBrokers(size, Map.of());
    }

    static SimCluster withBrokers(int size, Map<String, String> settings) {
        SimCluster cluster = new SimCluster(1, size, settings);
        cluster.brokers.forEach(SimBroker::startAndJoin);
        return cluster;
    }

    /**
     * A cluster in which brokers never suspect each other, so that the test decides who leads and ZooKeeper who is
     * dead.
     */
    static SimCluster withoutFencing(int size) {
        SimCluster cluster = new SimCluster(1, size, Map.of("broker.session.timeout.ms", "36000000"));
        cluster.network.swallowRefusedProbes();
        cluster.brokers.forEach(SimBroker::startAndJoin);
        return cluster;
    }

    SimBroker broker(int id) {
        return brokers.get(id - 1);
    }

    List<SimBroker> brokers() {
        return brokers;
    }

    SimBroker controller() {
        return broker(stored().controller().orElseThrow().id());
    }

    /** Replaces ZooKeeper's data with a backup. An empty one is a total loss. */
    void restoreZooKeeper(Map<String, Node> backup) {
        lost = stored();
        zooKeeper.restore(backup);
    }

    boolean awaitsRecovery() {
        stored();
        return lost != null;
    }

    /** What ZooKeeper holds at this instant. From a loss until its recovery, what it held last. */
    MetadataImage stored() {
        try {
            // A simulated client calls this from the loop of the broker that has answered it.
            LoopThreads.blockOnPurpose(() -> {
                observer.session();
                stored.refresh();
            });
            Optional<MetadataImage> found = stored.view();
            // A recovery that is lost before any broker has read it is made again with the same number.
            if (lost != null
                    && found.filter(view -> view.revision().value().recoveredAt()
                                    >= lost.revision().value().number())
                            .isPresent()) {
                lost = null;
            }
            return lost != null ? lost : found.orElseThrow();
        } catch (StoreException e) {
            throw new AssertionError(e);
        }
    }

    /** Asks the controller, as a client would. */
    Outcome<MetadataImage> requestTopic(String name, int partitions, int replicas, Map<String, String> settings) {
        var topic = new TopicOperations.NewTopic(name, OptionalInt.of(partitions), OptionalInt.of(replicas), settings);
        return Outcome.of(reply -> controller().core().topics().create(topic, reply));
    }

    MetadataImage createTopic(String name, int partitions, int replicas, Map<String, String> settings) {
        return await(requestTopic(name, partitions, replicas, settings)).result();
    }

    /** Creates the topic with the brokers' defaults, and returns its first partition. */
    SimPartition createTopic(InternalTopic topic) {
        apply((topics, reply) -> topics.create(TopicOperations.NewTopic.withDefaults(topic.topicName()), reply));
        return partition(topic.topicName(), 0);
    }

    /** As {@code cluster recover --execute} does, starting at one broker. */
    Outcome<MetadataRecovery.Outcome> requestRecovery(SimBroker first, Set<Integer> without) {
        Outcome<MetadataRecovery.Outcome> outcome = new Outcome<>();
        first.core()
                .recover(
                        without,
                        true,
                        Reply.of(
                                answer -> {
                                    if (answer instanceof MetadataRecovery.AskBroker other
                                            && broker(other.source().id()).isRunning()) {
                                        broker(other.source().id()).core().recover(without, true, outcome);
                                    } else {
                                        outcome.ok(answer);
                                    }
                                },
                                outcome::fail));
        return outcome;
    }

    /** Alters live settings, and gives every broker the time to apply them. */
    void alterSettings(SettingsOwner owner, Map<String, String> set, Set<String> unset) {
        apply((topics, reply) -> topics.alterSettings(new AlterSettings(owner, set, unset), reply));
        runFor(200);
    }

    void createMirror() {
        createMirror(OptionalLong.empty());
    }

    /** Creates a mirror of every topic of the {@link #source}. */
    void createMirror(OptionalLong bytesPerSecond) {
        resultOf(Outcome.<MetadataImage>of(reply -> controller()
                .core()
                .mirrors()
                .create(MIRROR, SimSource.CONFIG, source.clusterId(), "", bytesPerSecond, reply)));
    }

    void deleteTopic(String name) {
        apply((topics, reply) -> topics.delete(name, reply));
    }

    /** Creates a topic of one partition on exactly these brokers, led by the first. */
    SimPartition createPartition(String name, Map<String, String> settings, SimBroker... replicas) {
        TopicId id = TopicId.random(random);
        List<Integer> ids = List.of(replicas).stream().map(SimBroker::id).toList();
        int minInSync = Integer.parseInt(settings.getOrDefault("min.insync.replicas", "2"));
        Versioned<Revision> revision = stored().revision();
        zooKeeper.write(
                new StoreWrite.Update(
                        ZnodePaths.REVISION, ZnodeValues.of(revision.value().next("test")), revision.version()),
                StoreWrite.Create.persistent(ZnodePaths.partitionsOf(id), ZnodeValues.marker()),
                StoreWrite.Create.persistent(
                        ZnodePaths.partition(id, 0), ZnodeValues.of(PartitionState.initial(ids, minInSync))),
                StoreWrite.Create.persistent(
                        ZnodePaths.topic(name),
                        ZnodeValues.of(new ZnodeValues.TopicDefinition(id, 1, settings, Optional.empty()))));
        runFor(200);
        return partition(name, 0);
    }

    SimPartition partition(String topic, int partition) {
        return new SimPartition(this, new PartitionName(topic, partition));
    }

    /** Returns the partitions of every topic. */
    List<SimPartition> partitions() {
        return stored().topics().values().stream()
                .flatMap(topic -> IntStream.range(0, topic.partitions().size())
                        .mapToObj(index -> new SimPartition(this, topic.partitionName(index))))
                .toList();
    }

    /** Adds an invariant that is checked after every task. */
    void always(Runnable invariant) {
        invariants.add(invariant);
    }

    <T> Outcome<T> await(Outcome<T> outcome) {
        runUntil(outcome::isDone);
        return outcome;
    }

    /** Runs until the request is answered, which must be with success. */
    <T> T resultOf(Outcome<T> outcome) {
        return await(outcome).result();
    }

    /** Runs until the request is answered, which must be with this error. */
    void assertRefused(Outcome<?> outcome, ErrorCode code) {
        assertThat(await(outcome).failure().code()).as("%s", outcome).isEqualTo(code);
    }

    /** Makes a request, and runs until it is answered. */
    <T> Outcome<T> ask(Consumer<Reply<T>> request) {
        return await(Outcome.of(request));
    }

    /** Asks the controller for a change, and runs until it has answered. */
    Outcome<MetadataImage> change(BiConsumer<TopicOperations, Reply<MetadataImage>> request) {
        return ask(reply -> request.accept(controller().core().topics(), reply));
    }

    /** As {@link #change}, for a change that must succeed. */
    MetadataImage apply(BiConsumer<TopicOperations, Reply<MetadataImage>> request) {
        return change(request).result();
    }

    void runUntil(BooleanSupplier condition) {
        if (!runFor(PATIENCE_MS, condition)) {
            throw new AssertionError("still waiting after " + PATIENCE_MS + " ms, in " + stored());
        }
    }

    void runFor(long ms) {
        runFor(ms, () -> false);
    }

    /** @return whether it stopped early because the condition held */
    boolean runFor(long ms, BooleanSupplier condition) {
        long deadlineMs = scheduler.nowMs() + ms;
        while (!condition.getAsBoolean()) {
            if (!step(deadlineMs)) {
                return false;
            }
            for (int i = 0; i < invariants.size(); i++) {
                invariants.get(i).run();
            }
        }
        return true;
    }

    private boolean step(long deadlineMs) {
        try {
            return scheduler.step(deadlineMs);
        } catch (SimDisk.Crash crash) {
            brokers.stream().filter(broker -> broker.disk().hasCrashed()).forEach(SimBroker::kill);
            return true;
        }
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    long nowMs() {
        return scheduler.nowMs();
    }

    RandomGenerator random() {
        return random;
    }

    Scheduler scheduler() {
        return scheduler;
    }

    SimZooKeeper zooKeeper() {
        return zooKeeper;
    }

    SimSource source() {
        return source;
    }

    SimNetwork network() {
        return network;
    }
}
