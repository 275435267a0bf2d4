package io.tideline.server.broker;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.cluster.recovery.MetadataRecovery;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.log.DirectoryUsage;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.Leader;
import io.tideline.replication.Replica;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.loop.Reply;
import io.tideline.server.access.Access;
import io.tideline.server.access.RequestOrigin;
import io.tideline.server.memory.WaitingBatches;
import io.tideline.settings.Settings;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The broker as one client may use it. The listeners serve clients through nothing else, so rights are checked here and in
 * what this hands out, the same for every protocol. A missing right is reported before a missing resource. Any thread may
 * call it.
 */
public final class Session {
    private final Sessions shared;
    private final Broker broker;
    private final Partitions partitions;
    private final Access access;
    private final RequestOrigin origin;

    Session(Sessions shared, Access access, RequestOrigin origin) {
        this.origin = origin;
        this.shared = shared;
        this.broker = shared.broker();
        this.partitions = broker.partitions();
        this.access = access;
    }

    public int brokerId() {
        return broker.id();
    }

    public Access access() {
        return access;
    }

    /**
     * Every client may know the brokers. Before telling it of a topic, go through {@link #topic} or {@link #visibleTopics}.
     *
     * @throws Failure until the broker has joined
     */
    public ClusterView view() {
        return partitions.view();
    }

    public boolean seesWholeCluster() {
        return access.allows(Operation.DESCRIBE, Resource.CLUSTER);
    }

    /** @throws Failure unless the client may see the whole cluster */
    public ClusterView wholeView() {
        access.require(Operation.DESCRIBE, Resource.CLUSTER);
        return view();
    }

    /** @throws Failure unless the client may do this to the topic, and it exists */
    public Topic topic(String name, Operation purpose) {
        return findTopic(name, purpose).orElseGet(() -> view().topic(name));
    }

    /** @throws Failure unless the client may do this to the topic */
    public Optional<Topic> findTopic(String name, Operation purpose) {
        access.require(purpose, Resource.topic(name));
        return Optional.ofNullable(view().topics().get(name));
    }

    /**
     * For telling a client where to go. Any client may know who leads the internal topics, since those are its coordinators.
     *
     * @throws Failure unless the client may know that of this topic, and it exists
     */
    public Topic locate(String name) {
        return InternalTopic.isInternal(name) ? view().topic(name) : topic(name, Operation.DESCRIBE);
    }

    public boolean mayLocate(Topic topic) {
        return InternalTopic.isInternal(topic.name()) || allows(Operation.DESCRIBE, topic);
    }

    /** In name order. */
    public List<Topic> visibleTopics() {
        return view().topics().values().stream()
                .filter(topic -> allows(Operation.DESCRIBE, topic))
                .toList();
    }

    public boolean allows(Operation operation, Topic topic) {
        return allows(operation, topic.name());
    }

    public boolean allows(Operation operation, String topic) {
        return access.allows(operation, Resource.topic(topic));
    }

    /** Only translates: whatever is done with the topic checks the right to. */
    public Optional<Topic> topicWithId(TopicId id) {
        return partitions.topicWithId(id);
    }

    /** @throws Failure unless the client may do this to the topic, and this broker has a replica in service */
    public Replica replica(PartitionName name, Operation purpose) {
        access.require(purpose, Resource.topic(name.topic()));
        return partitions.replica(name);
    }

    /** As {@link Partitions#ask}. */
    public <T> void ask(PartitionName name, Operation purpose, Function<Leader, T> question, Reply<T> reply) {
        Reply<T> guarded = GuardedReply.of(reply);
        withLeader(name, purpose, guarded, leader -> guarded.ok(question.apply(leader)));
    }

    /** As {@link Partitions#withLeader}. */
    public void withLeader(PartitionName name, Operation purpose, Reply<?> reply, Consumer<Leader> action) {
        if (reply.survives(() -> access.require(purpose, Resource.topic(name.topic())))) {
            partitions.withLeader(name, reply, action);
        }
    }

    /** @param offset absent for the high watermark */
    public void trim(PartitionName name, OptionalLong offset, Reply<Long> reply) {
        if (reply.survives(() -> access.require(Operation.DELETE, Resource.topic(name.topic())))) {
            String to = offset.isPresent() ? "offset " + offset.getAsLong() : "its end";
            partitions.trim(
                    name,
                    offset,
                    TopicAuditLog.recording(
                            origin,
                            () -> "trimmed partition %d of topic '%s' to %s"
                                    .formatted(name.partition(), name.topic(), to),
                            reply));
        }
    }

    /** For one connection, on its loop. */
    public AppendLane newAppendLane(Loop loop, WaitingBatches memory) {
        return broker.newAppendLane(loop, access, memory);
    }

    public Fetch newFetch(Fetch.Request request) {
        return broker.newFetch(request, access);
    }

    /** On {@code loop}, which is also where {@code done} runs. */
    public SliceFetch newSliceFetch(SliceFetch.Request request, Loop loop, Consumer<List<SliceFetch.Outcome>> done) {
        return broker.newSliceFetch(request, access, loop, done);
    }

    /** @throws Failure unless the client may write somewhere */
    public long newProducerId() {
        access.requireWriter();
        return broker.producerIds().next();
    }

    /**
     * Finds the partition of the internal topic that each group or transactional id belongs to.
     *
     * @param reply gets a function that throws a {@link Failure} for a key that the client may not see
     */
    public void findCoordinators(
            InternalTopic internal, List<String> keys, Reply<Function<String, PartitionName>> reply) {
        Function<String, Resource> resource =
                internal == InternalTopic.OFFSETS ? Resource::group : Resource::transactionalId;
        Runnable seesAny = () -> {
            if (keys.stream().noneMatch(key -> access.allows(Operation.DESCRIBE, resource.apply(key)))) {
                access.require(Operation.DESCRIBE, resource.apply(keys.isEmpty() ? "" : keys.get(0)));
            }
        };
        if (reply.survives(seesAny)) {
            shared.coordinators()
                    .find(
                            internal,
                            Reply.of(
                                    topic -> reply.ok(key -> {
                                        access.require(Operation.DESCRIBE, resource.apply(key));
                                        return topic.partitionName(Shards.partitionOf(
                                                key, topic.partitions().size()));
                                    }),
                                    reply::fail));
        }
    }

    public Topics topics() {
        return broker.topics().as(access, origin);
    }

    public ControllerRelay controller() {
        return new GuardedRelay(shared.controller().onBehalfOf(origin.describe()), access);
    }

    public Groups groups() {
        return broker.groups().as(access);
    }

    public TransactionalIds transactionalIds() {
        return broker.transactionalIds().as(access);
    }

    public FailoverGate failoverGate() {
        return broker.failoverGate();
    }

    /** @throws Failure unless the client may see the whole cluster */
    public Operations operations() {
        access.require(Operation.DESCRIBE, Resource.CLUSTER);
        return broker.operations();
    }

    /** Those of this broker's disks. {@link Topics#clearDataLoss} clears the rest. */
    public void clearIncidents(Reply<ClusterView> reply) {
        if (reply.survives(() -> access.require(Operation.ALTER, Resource.CLUSTER))) {
            broker.operations().clearIncidents(reply);
        }
    }

    /** As {@link MetadataRecovery#recover}. */
    public void recover(Set<Integer> without, boolean execute, Reply<MetadataRecovery.Outcome> reply) {
        if (reply.survives(() -> access.require(Operation.ALTER, Resource.CLUSTER))) {
            broker.recover(without, execute, reply);
        }
    }

    /** Answers on a thread that may block. */
    public void describeLogDirectories(Reply<List<DirectoryUsage>> reply) {
        if (reply.survives(() -> access.require(Operation.DESCRIBE, Resource.CLUSTER))) {
            broker.describeLogDirectories(reply::ok);
        }
    }

    /** @throws Failure unless the client may read the broker's settings */
    public Settings brokerSettings() {
        access.require(Operation.DESCRIBE_CONFIGS, Resource.CLUSTER);
        return broker.settings();
    }

    /** Only the controller can. {@link #controller} passes it on from any broker. */
    public void changeAccess(AccessChange change, Reply<ClusterView> reply) {
        if (reply.survives(() -> access.require(Operation.ALTER, Resource.CLUSTER))) {
            broker.changeAccess(change, reply);
        }
    }
}
