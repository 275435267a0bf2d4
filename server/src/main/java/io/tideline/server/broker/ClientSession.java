package io.tideline.server.broker;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.recovery.MetadataRecovery;
import io.tideline.log.manager.DirectoryUsage;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestContext;
import io.tideline.server.fetch.FetchService;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.memory.WaitingBatches;
import io.tideline.server.produce.ProducePipeline;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.routing.PartitionHandle;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.settings.SettingsOperations;
import io.tideline.server.status.ClusterInspector;
import io.tideline.server.topic.ControllerRelay;
import io.tideline.server.topic.InternalTopic;
import io.tideline.server.topic.TopicAuditLog;
import io.tideline.server.topic.TopicOperations;
import io.tideline.server.transaction.TransactionOperations;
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
public final class ClientSession {
    private final ClientSessions shared;
    private final Broker broker;
    private final PartitionRouter partitions;
    private final CallerRights access;
    private final FetchService fetches;
    private final RequestContext context;

    ClientSession(ClientSessions shared, CallerRights access, RequestContext context) {
        this.context = context;
        this.shared = shared;
        this.broker = shared.broker();
        this.partitions = broker.partitions();
        this.access = access;
        this.fetches = broker.fetches(access);
    }

    public int brokerId() {
        return broker.id();
    }

    public RequestContext context() {
        return context;
    }

    public CallerRights access() {
        return access;
    }

    /**
     * Every client may know the brokers. Before telling it of a topic, go through {@link #topic} or {@link #visibleTopics}.
     *
     * @throws ApiException until the broker has joined
     */
    public MetadataImage view() {
        return partitions.view();
    }

    public boolean seesWholeCluster() {
        return access.allows(AccessOperation.DESCRIBE, AccessResource.CLUSTER);
    }

    /** @throws ApiException unless the client may see the whole cluster */
    public MetadataImage wholeView() {
        access.require(AccessOperation.DESCRIBE, AccessResource.CLUSTER);
        return view();
    }

    /** @throws ApiException unless the client may do this to the topic, and it exists */
    public TopicImage topic(String name, AccessOperation purpose) {
        return findTopic(name, purpose).orElseGet(() -> view().topic(name));
    }

    /** @throws ApiException unless the client may do this to the topic */
    public Optional<TopicImage> findTopic(String name, AccessOperation purpose) {
        access.require(purpose, AccessResource.topic(name));
        return Optional.ofNullable(view().topics().get(name));
    }

    /**
     * Finds a topic in order to tell a client its leaders. Any client may know who leads the internal topics, since
     * those are its coordinators.
     *
     * @throws ApiException unless the client may know that of this topic, and it exists
     */
    public TopicImage locate(String name) {
        return InternalTopic.isInternal(name) ? view().topic(name) : topic(name, AccessOperation.DESCRIBE);
    }

    public boolean mayLocate(TopicImage topic) {
        return InternalTopic.isInternal(topic.name()) || allows(AccessOperation.DESCRIBE, topic);
    }

    /** The topics that the client may describe, in name order. */
    public List<TopicImage> visibleTopics() {
        return view().topics().values().stream()
                .filter(topic -> allows(AccessOperation.DESCRIBE, topic))
                .toList();
    }

    public boolean allows(AccessOperation operation, TopicImage topic) {
        return allows(operation, topic.name());
    }

    public boolean allows(AccessOperation operation, String topic) {
        return access.allows(operation, AccessResource.topic(topic));
    }

    /** This checks no right, because whatever is then done with the topic does. */
    public Optional<TopicImage> topicWithId(TopicId id) {
        return partitions.topicWithId(id);
    }

    /** @throws ApiException unless the client may do this to the topic, and this broker has a replica in service */
    public PartitionHandle partition(PartitionName name, AccessOperation purpose) {
        access.require(purpose, AccessResource.topic(name.topic()));
        return partitions.partition(name);
    }

    /** Runs {@code action} at once, or fails {@code reply} where {@link #partition} would throw. */
    public void withPartition(
            PartitionName name, AccessOperation purpose, Reply<?> reply, Consumer<PartitionHandle> action) {
        if (reply.survives(() -> access.require(purpose, AccessResource.topic(name.topic())))) {
            partitions.withPartition(name, reply, action);
        }
    }

    /** @param offset absent for the high watermark */
    public void trim(PartitionName name, OptionalLong offset, Reply<Long> reply) {
        if (reply.survives(() -> access.require(AccessOperation.DELETE, AccessResource.topic(name.topic())))) {
            String to = offset.isPresent() ? "offset " + offset.getAsLong() : "its end";
            partitions.trim(
                    name,
                    offset,
                    TopicAuditLog.recording(
                            context,
                            () -> "trimmed partition %d of topic '%s' to %s"
                                    .formatted(name.partition(), name.topic(), to),
                            reply));
        }
    }

    /** Returns the produce path of one connection, which belongs to that connection's loop. */
    public ProducePipeline newProducePipeline(Loop loop, WaitingBatches memory) {
        return broker.newProducePipeline(loop, access, memory);
    }

    public FetchService fetches() {
        return fetches;
    }

    /** @throws ApiException unless the client may write somewhere */
    public long newProducerId() {
        access.requireWriter();
        return broker.producerIds().next();
    }

    /**
     * Finds the partition of the internal topic that each group or transactional id belongs to.
     *
     * @param reply gets a function that throws a {@link ApiException} for a key that the client may not see
     */
    public void findCoordinators(
            InternalTopic internal, List<String> keys, Reply<Function<String, PartitionName>> reply) {
        Function<String, AccessResource> resource =
                internal == InternalTopic.OFFSETS ? AccessResource::group : AccessResource::transactionalId;
        Runnable seesAny = () -> {
            if (keys.stream().noneMatch(key -> access.allows(AccessOperation.DESCRIBE, resource.apply(key)))) {
                access.require(AccessOperation.DESCRIBE, resource.apply(keys.isEmpty() ? "" : keys.get(0)));
            }
        };
        if (reply.survives(seesAny)) {
            shared.coordinators()
                    .find(internal, broker.controllerFor(CallerRights.UNCHECKED, context), reply.from(topic -> key -> {
                        access.require(AccessOperation.DESCRIBE, resource.apply(key));
                        return topic.partitionName(CoordinatorRouter.partitionOf(
                                key, topic.partitions().size()));
                    }));
        }
    }

    public TopicOperations topics() {
        return broker.topics().as(access, context);
    }

    public ControllerRelay controller() {
        return broker.controllerFor(access, context);
    }

    public SettingsOperations liveSettings() {
        return new SettingsOperations(this::view, access, context);
    }

    public MirrorOperations mirrors() {
        return new MirrorOperations(broker, access, context);
    }

    public GroupOperations groups() {
        return broker.groups().as(access);
    }

    public TransactionOperations transactionalIds() {
        return broker.transactionalIds().as(access);
    }

    /** Aborts the transaction that a producer has open on a partition which this broker leads. */
    public void abortTransaction(PartitionName name, TransactionEnd abort, Reply<TransactionEnd> reply) {
        if (reply.survives(() -> access.require(AccessOperation.ALTER, AccessResource.CLUSTER))) {
            broker.transactionPeers()
                    .abort(
                            name,
                            abort,
                            TopicAuditLog.recording(
                                    context,
                                    () -> "aborted what producer %d had open on partition %d of topic '%s'"
                                            .formatted(abort.producerId(), name.partition(), name.topic()),
                                    reply));
        }
    }

    public FailoverGate failoverGate() {
        return broker.failoverGate();
    }

    /** @throws ApiException unless the client may see the whole cluster */
    public ClusterInspector inspector() {
        access.require(AccessOperation.DESCRIBE, AccessResource.CLUSTER);
        return broker.inspector();
    }

    /** Clears the incidents of this broker's disks. {@link TopicOperations#clearDataLoss} clears the rest. */
    public void clearIncidents(Reply<MetadataImage> reply) {
        if (reply.survives(() -> access.require(AccessOperation.ALTER, AccessResource.CLUSTER))) {
            broker.inspector().clearIncidents(reply);
        }
    }

    /** As {@link MetadataRecovery#recover}. */
    public void recover(Set<Integer> without, boolean execute, Reply<MetadataRecovery.Outcome> reply) {
        if (reply.survives(() -> access.require(AccessOperation.ALTER, AccessResource.CLUSTER))) {
            broker.recover(without, execute, reply);
        }
    }

    /** Answers on a thread that may block. */
    public void describeLogDirectories(Reply<List<DirectoryUsage>> reply) {
        if (reply.survives(() -> access.require(AccessOperation.DESCRIBE, AccessResource.CLUSTER))) {
            broker.describeLogDirectories(reply::ok);
        }
    }

    /** Changes users or ACLs, which only the controller can. {@link #controller} forwards from any broker. */
    public void changeAccess(AccessChange change, Reply<MetadataImage> reply) {
        topics().changeAccess(change, reply);
    }
}
