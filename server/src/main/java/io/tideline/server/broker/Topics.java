package io.tideline.server.broker;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.cluster.controller.AddPartitions;
import io.tideline.coordinator.cluster.controller.AdminRequest;
import io.tideline.coordinator.cluster.controller.AlterTopic;
import io.tideline.coordinator.cluster.controller.ClearDataLoss;
import io.tideline.coordinator.cluster.controller.CreateTopic;
import io.tideline.coordinator.cluster.controller.DeleteTopic;
import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.coordinator.cluster.controller.MoveReplicas;
import io.tideline.coordinator.cluster.controller.Rehearsal;
import io.tideline.coordinator.cluster.controller.ReplicaLimit;
import io.tideline.coordinator.cluster.controller.WithdrawBroker;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.cluster.view.Withdrawal;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.loop.Reply;
import io.tideline.server.access.Access;
import io.tideline.server.access.RequestOrigin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** Changes to topics, and to where they are. Each is answered with a view that shows it. Any thread may call it. */
public final class Topics {
    /**
     * What is absent takes the broker's default.
     *
     * @param chosen each partition's replicas, or nothing to have them placed
     */
    public record NewTopic(
            String name,
            OptionalInt partitions,
            OptionalInt replicationFactor,
            List<List<Integer>> chosen,
            Map<String, String> settings) {
        public NewTopic(
                String name, OptionalInt partitions, OptionalInt replicationFactor, Map<String, String> settings) {
            this(name, partitions, replicationFactor, List.of(), settings);
        }

        public static NewTopic withDefaults(String name) {
            return new NewTopic(name, OptionalInt.empty(), OptionalInt.empty(), Map.of());
        }
    }

    private final BiConsumer<AdminRequest, Reply<ClusterView>> controller;
    private final BrokerConfig config;
    private final RandomGenerator random;
    private final Access access;
    /** Empty where nothing is to be logged: in a rehearsal, and without a client. */
    private final Optional<RequestOrigin> origin;

    Topics(
            BiConsumer<AdminRequest, Reply<ClusterView>> controller,
            BrokerConfig config,
            RandomGenerator random,
            Access access) {
        this(controller, config, random, access, Optional.empty());
    }

    private Topics(
            BiConsumer<AdminRequest, Reply<ClusterView>> controller,
            BrokerConfig config,
            RandomGenerator random,
            Access access,
            Optional<RequestOrigin> origin) {
        this.access = access;
        this.origin = origin;
        this.controller = controller;
        this.config = config;
        this.random = random;
    }

    /** The same operations, answered with a failure if they would fail and otherwise with an unchanged view. */
    public Topics rehearsal() {
        return new Topics((request, reply) -> controller.accept(new Rehearsal(request), reply), config, random, access);
    }

    Topics as(Access caller, RequestOrigin from) {
        return new Topics(controller, config, random, caller, Optional.of(from));
    }

    static void requireMayCreate(String name, Access access) {
        if (!access.allows(Operation.CREATE, Resource.CLUSTER)) {
            access.require(Operation.CREATE, Resource.topic(name));
        }
    }

    public BrokerConfig.TopicDefaults defaults() {
        return config.topicDefaults();
    }

    public void create(NewTopic topic, Reply<ClusterView> reply) {
        submit(
                () -> {
                    requireMayCreate(topic.name(), access);
                    return creation(topic, TopicId.random(random));
                },
                logged(
                        () -> "created topic '%s' with settings %s"
                                .formatted(topic.name(), new TreeMap<>(topic.settings())),
                        reply));
    }

    public void alter(String name, Map<String, String> set, Set<String> unset, Reply<ClusterView> reply) {
        submit(
                () -> {
                    access.require(Operation.ALTER_CONFIGS, Resource.topic(name));
                    InternalTopic.checkAlteration(name, set, unset);
                    return new AlterTopic(name, set, unset);
                },
                logged(
                        () -> "altered topic '%s': set %s, unset %s"
                                .formatted(name, new TreeMap<>(set), new TreeSet<>(unset)),
                        reply));
    }

    public void delete(String name, Reply<ClusterView> reply) {
        submitUnlessInternal(
                name,
                Operation.DELETE,
                "delete it",
                () -> new DeleteTopic(name),
                logged(() -> "deleted topic '" + name + "'", reply));
    }

    public void delete(Topic topic, Reply<ClusterView> reply) {
        submitUnlessInternal(
                topic.name(),
                Operation.DELETE,
                "delete it",
                () -> new DeleteTopic(topic),
                logged(() -> "deleted topic '" + topic.name() + "'", reply));
    }

    /** @param chosen the replicas of each new partition, or nothing to have them placed */
    public void growTo(String name, int partitions, List<List<Integer>> chosen, Reply<ClusterView> reply) {
        submitUnlessInternal(
                name,
                Operation.ALTER,
                "add partitions to it",
                () -> new AddPartitions(name, partitions, chosen, replicaLimit()),
                logged(() -> "grew topic '%s' to %d partitions".formatted(name, partitions), reply));
    }

    /** Holds the elections that are possible. The view shows which those were. */
    public void elect(ElectLeaders.Kind kind, List<PartitionName> partitions, Reply<ClusterView> reply) {
        alterCluster(
                () -> new ElectLeaders(kind, partitions),
                kind == ElectLeaders.Kind.PREFERRED
                        ? reply
                        : logged(() -> "allowed an unclean election of " + partitions, reply));
    }

    /** Stops reporting the unclean elections so far. */
    public void clearDataLoss(Reply<ClusterView> reply) {
        alterCluster(ClearDataLoss::new, reply);
    }

    /** Starts the moves, all or none. The view shows them under way, or over. */
    public void move(Map<PartitionName, List<Integer>> targets, OptionalLong bytesPerSecond, Reply<ClusterView> reply) {
        alterCluster(
                () -> new MoveReplicas(targets, bytesPerSecond),
                logged(() -> "reassigned replicas: " + targets, reply));
    }

    /** @param withdrawal empty to put the broker back in service */
    public void withdraw(int broker, Optional<Withdrawal> withdrawal, Reply<ClusterView> reply) {
        alterCluster(() -> new WithdrawBroker(broker, withdrawal), reply);
    }

    private Reply<ClusterView> logged(Supplier<String> change, Reply<ClusterView> reply) {
        return origin.map(from -> TopicAuditLog.recording(from, change, reply)).orElse(reply);
    }

    private CreateTopic creation(NewTopic topic, TopicId id) {
        return InternalTopic.named(topic.name())
                .map(internal -> internal.creation(topic, id, config.settings()))
                .orElseGet(() -> new CreateTopic(
                        topic.name(),
                        id,
                        topic.partitions().orElse(defaults().partitions()),
                        topic.replicationFactor().orElse(defaults().replicationFactor()),
                        topic.chosen(),
                        topic.settings(),
                        replicaLimit()));
    }

    private ReplicaLimit replicaLimit() {
        return new ReplicaLimit(config.settings().get(ReplicaLimit.SETTING));
    }

    private void submitUnlessInternal(
            String name, Operation operation, String deed, Supplier<AdminRequest> request, Reply<ClusterView> reply) {
        submit(
                () -> {
                    access.require(operation, Resource.topic(name));
                    InternalTopic.refuse(name, deed);
                    return request.get();
                },
                reply);
    }

    private void alterCluster(Supplier<AdminRequest> request, Reply<ClusterView> reply) {
        if (reply.survives(() -> access.require(Operation.ALTER, Resource.CLUSTER))) {
            submit(request, reply);
        }
    }

    private void submit(Supplier<AdminRequest> request, Reply<ClusterView> reply) {
        try {
            controller.accept(request.get(), reply);
        } catch (Failure invalid) {
            reply.fail(invalid);
        }
    }
}
