package io.tideline.server.topic;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.controller.AddPartitions;
import io.tideline.coordinator.cluster.controller.AdminRequest;
import io.tideline.coordinator.cluster.controller.AlterSettings;
import io.tideline.coordinator.cluster.controller.AlterTopic;
import io.tideline.coordinator.cluster.controller.ChangeAccess;
import io.tideline.coordinator.cluster.controller.ClearDataLoss;
import io.tideline.coordinator.cluster.controller.Controller;
import io.tideline.coordinator.cluster.controller.CreateTopic;
import io.tideline.coordinator.cluster.controller.DecommissionBroker;
import io.tideline.coordinator.cluster.controller.DeleteTopic;
import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.coordinator.cluster.controller.ReassignPartitions;
import io.tideline.coordinator.cluster.controller.ReplicaLimit;
import io.tideline.coordinator.cluster.controller.ValidateOnly;
import io.tideline.coordinator.cluster.image.DecommissionState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestContext;
import io.tideline.server.platform.BrokerConfig;
import io.tideline.server.settings.LiveSettingRules;
import io.tideline.settings.Setting;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * The operations that change topics, their replicas and who may use them. They work only on the controller, which a
 * {@link ControllerRelay} reaches from any broker. Each answers with an image that has the change. Thread-safe.
 */
public final class TopicOperations {
    public static final Setting<Boolean> DELETE_ENABLED = Setting.flag("delete.topic.enable")
            .orElse(true)
            .doc("Whether topics can be deleted. Give every broker the same value.");
    public static final String DELETE_DISABLED = "Topics cannot be deleted, because delete.topic.enable is false.";

    /**
     * A topic to create. An absent value takes the broker's default.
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

    /** The controller's queue. */
    public interface Submitter {
        void submit(AdminRequest request, long timeoutMs, Reply<MetadataImage> reply);
    }

    private final Submitter controller;
    private final BrokerConfig config;
    private final RandomGenerator random;
    private final CallerRights access;
    /** Empty if nothing is to be logged: for validate-only requests, and for changes that no client asked for. */
    private final Optional<RequestContext> context;

    public TopicOperations(Submitter controller, BrokerConfig config, RandomGenerator random, CallerRights access) {
        this(controller, config, random, access, Optional.empty());
    }

    private TopicOperations(
            Submitter controller,
            BrokerConfig config,
            RandomGenerator random,
            CallerRights access,
            Optional<RequestContext> context) {
        this.access = access;
        this.context = context;
        this.controller = controller;
        this.config = config;
        this.random = random;
    }

    /** Returns operations that only validate: each fails as it would have, or answers with an unchanged image. */
    public TopicOperations validateOnly() {
        return new TopicOperations(
                (request, timeoutMs, reply) -> controller.submit(new ValidateOnly(request), timeoutMs, reply),
                config,
                random,
                access);
    }

    /** Returns operations that have this long in place of the default. */
    TopicOperations within(long timeoutMs) {
        return new TopicOperations(
                (request, unused, reply) -> controller.submit(request, timeoutMs, reply),
                config,
                random,
                access,
                context);
    }

    public TopicOperations as(CallerRights caller, RequestContext from) {
        return new TopicOperations(controller, config, random, caller, Optional.of(from));
    }

    static void requireMayCreate(String name, CallerRights access) {
        if (!access.allows(AccessOperation.CREATE, AccessResource.CLUSTER)) {
            access.require(AccessOperation.CREATE, AccessResource.topic(name));
        }
    }

    public BrokerConfig.TopicDefaults defaults() {
        return config.topicDefaults();
    }

    public boolean isDeleteEnabled() {
        return config.settings().get(DELETE_ENABLED);
    }

    public void create(NewTopic topic, Reply<MetadataImage> reply) {
        create(topic, TopicId.random(random), reply);
    }

    void create(NewTopic topic, TopicId id, Reply<MetadataImage> reply) {
        submit(
                () -> {
                    requireMayCreate(topic.name(), access);
                    return creation(topic, id);
                },
                logged(
                        () -> "created topic '%s' with settings %s"
                                .formatted(topic.name(), new TreeMap<>(topic.settings())),
                        reply));
    }

    public void alter(String name, Map<String, String> set, Set<String> unset, Reply<MetadataImage> reply) {
        submit(
                () -> {
                    access.require(AccessOperation.ALTER_CONFIGS, AccessResource.topic(name));
                    InternalTopic.checkAlteration(name, set, unset);
                    return new AlterTopic(name, set, unset);
                },
                logged(
                        () -> "altered topic '%s': set %s, unset %s"
                                .formatted(name, new TreeMap<>(set), new TreeSet<>(unset)),
                        reply));
    }

    public void delete(String name, Reply<MetadataImage> reply) {
        submitUnlessInternal(
                name,
                AccessOperation.DELETE,
                "delete it",
                () -> ifEnabled(new DeleteTopic(name)),
                logged(() -> "deleted topic '" + name + "'", reply));
    }

    void delete(String name, TopicId id, Reply<MetadataImage> reply) {
        submitUnlessInternal(
                name,
                AccessOperation.DELETE,
                "delete it",
                () -> ifEnabled(new DeleteTopic(name, id)),
                logged(() -> "deleted topic '" + name + "'", reply));
    }

    /** @param chosen the replicas of each new partition, or nothing to have them placed */
    public void growTo(String name, int partitions, List<List<Integer>> chosen, Reply<MetadataImage> reply) {
        submitUnlessInternal(
                name,
                AccessOperation.ALTER,
                "add partitions to it",
                () -> new AddPartitions(name, partitions, chosen, replicaLimit()),
                logged(() -> "grew topic '%s' to %d partitions".formatted(name, partitions), reply));
    }

    /** Holds the elections that are possible. The image in the reply shows which those were. */
    public void elect(ElectLeaders.Kind kind, List<PartitionName> partitions, Reply<MetadataImage> reply) {
        alterCluster(
                () -> new ElectLeaders(kind, partitions),
                kind == ElectLeaders.Kind.PREFERRED
                        ? reply
                        : logged(() -> "allowed an unclean election of " + partitions, reply));
    }

    /** Alters the live settings of brokers, a group or a client metrics subscription. */
    public void alterSettings(AlterSettings request, Reply<MetadataImage> reply) {
        submit(
                () -> {
                    access.require(
                            AccessOperation.ALTER_CONFIGS, request.owner().resource());
                    return LiveSettingRules.check(request, config.settings());
                },
                logged(
                        () -> "altered the settings of %s: set %s, unset %s"
                                .formatted(
                                        request.owner(), new TreeMap<>(request.set()), new TreeSet<>(request.unset())),
                        reply));
    }

    /** Stops reporting the unclean elections so far. */
    public void clearDataLoss(Reply<MetadataImage> reply) {
        alterCluster(ClearDataLoss::new, reply);
    }

    /** Starts the reassignments, all or none. The image in the reply shows them in progress or complete. */
    public void move(
            Map<PartitionName, List<Integer>> targets, OptionalLong bytesPerSecond, Reply<MetadataImage> reply) {
        alterCluster(
                () -> new ReassignPartitions(targets, bytesPerSecond),
                logged(() -> "reassigned replicas: " + targets, reply));
    }

    /** @param decommission empty to put the broker back in service */
    public void withdraw(int broker, Optional<DecommissionState> decommission, Reply<MetadataImage> reply) {
        alterCluster(() -> new DecommissionBroker(broker, decommission), reply);
    }

    /** Changes users or ACLs. */
    public void changeAccess(AccessChange change, Reply<MetadataImage> reply) {
        alterCluster(() -> new ChangeAccess(change), reply);
    }

    private Reply<MetadataImage> logged(Supplier<String> change, Reply<MetadataImage> reply) {
        return context.map(from -> TopicAuditLog.recording(from, change, reply)).orElse(reply);
    }

    private CreateTopic creation(NewTopic topic, TopicId id) {
        return InternalTopic.named(topic.name())
                .map(internal -> internal.creation(topic, id, config.settings(), replicaLimit()))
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

    private DeleteTopic ifEnabled(DeleteTopic deletion) {
        if (!isDeleteEnabled()) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, DELETE_DISABLED);
        }
        return deletion;
    }

    private void submitUnlessInternal(
            String name,
            AccessOperation operation,
            String action,
            Supplier<AdminRequest> request,
            Reply<MetadataImage> reply) {
        submit(
                () -> {
                    access.require(operation, AccessResource.topic(name));
                    InternalTopic.refuse(name, action);
                    return request.get();
                },
                reply);
    }

    private void alterCluster(Supplier<AdminRequest> request, Reply<MetadataImage> reply) {
        if (reply.survives(() -> access.require(AccessOperation.ALTER, AccessResource.CLUSTER))) {
            submit(request, reply);
        }
    }

    private void submit(Supplier<AdminRequest> request, Reply<MetadataImage> reply) {
        reply.survives(() -> controller.submit(request.get(), Controller.DEFAULT_TIMEOUT_MS, reply));
    }
}
