package io.tideline.server.group;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.DescribedGroup;
import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.coordinator.group.GroupMemory;
import io.tideline.coordinator.group.GroupProtocol;
import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.MemberSummary;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.group.OffsetPolicy;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.coordinator.group.consumer.ConsumerPolicy;
import io.tideline.coordinator.group.consumer.GroupSettingBounds;
import io.tideline.coordinator.group.consumer.MigrationPolicy;
import io.tideline.coordinator.runtime.CoordinatorRuntime;
import io.tideline.log.config.BrokerClock;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.server.access.CallerRights;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.topic.InternalTopic;
import io.tideline.settings.Setting;
import io.tideline.settings.Settings;
import io.tideline.v1.ErrorCode;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The operations on the groups that this broker coordinates, for both listeners. Any thread may call it. Answers come
 * on any thread, once the records that they depend on are replicated.
 */
public final class GroupOperations {
    public static final List<Setting<?>> SETTINGS = Stream.of(
                    OffsetPolicy.SETTINGS,
                    ClassicSettings.ALL,
                    ConsumerPolicy.SETTINGS,
                    GroupSettingBounds.SETTINGS,
                    List.<Setting<?>>of(MigrationPolicy.SETTING))
            .flatMap(List::stream)
            .toList();

    /** The longest string that a record's key can hold. */
    private static final int MAX_ID_BYTES = Short.MAX_VALUE;

    private final OffsetPolicy policy;
    private final ConsumerPolicy consumerPolicy;
    private final ClassicSettings classic;
    private final CoordinatorRouter<GroupCoordinatorShard> router;
    private final Supplier<PartitionRouter> partitions;
    private final CallerRights access;

    /** The latest image. It is set only in the broker's own instance, not in the copies made for callers. */
    private volatile @Nullable MetadataImage view;

    public GroupOperations(
            Supplier<PartitionRouter> partitions,
            BrokerClock clock,
            Settings settings,
            GroupMemory memory,
            GroupMemory offsetMemory) {
        this.partitions = partitions;
        this.access = CallerRights.UNCHECKED;
        this.consumerPolicy = ConsumerPolicy.from(settings);
        this.classic = ClassicSettings.from(settings);
        List<GroupProtocol> protocols = List.of(
                ClassicProtocol.protocol(classic, memory),
                ConsumerGroup.protocol(consumerPolicy, settings.get(MigrationPolicy.SETTING), classic, memory));
        this.policy = OffsetPolicy.from(settings);
        this.router = new CoordinatorRouter<>(
                InternalTopic.OFFSETS,
                partitions,
                clock,
                coordinatorLog -> new GroupCoordinatorShard(
                        coordinatorLog, protocols, policy, offsetMemory, () -> Objects.requireNonNull(view)));
    }

    private GroupOperations(GroupOperations own, CallerRights access) {
        this.policy = own.policy;
        this.consumerPolicy = own.consumerPolicy;
        this.classic = own.classic;
        this.router = own.router;
        this.partitions = own.partitions;
        this.access = access;
    }

    public OffsetPolicy offsetPolicy() {
        return policy;
    }

    public ConsumerPolicy consumerPolicy(String group) {
        return consumerPolicy.overriddenBy(partitions.get().view().settings().of(SettingsOwner.group(group)));
    }

    /**
     * Returns the session timeout that a gRPC member gets when it asks for this one, or 0 for the group's.
     *
     * @throws ApiException if it is out of the broker's bounds
     */
    public int grantSessionTimeout(int askedMs) {
        if (askedMs == 0) {
            return 0;
        }
        classic.checkSessionTimeout(askedMs);
        // A coordinator of level 1 would not read it from the member's record.
        return partitions.get().view().level().isAtLeast(FeatureLevel.V2) ? askedMs : 0;
    }

    public GroupOperations as(CallerRights caller) {
        return new GroupOperations(this, caller);
    }

    /** Runs a member's operation, which may answer later. */
    public <T> void submit(
            String group, CoordinatorRuntime.Operation<GroupCoordinatorShard, T> operation, Reply<T> reply) {
        if (reply.survives(() -> admit(group, AccessOperation.READ))) {
            router.submit(group, operation, reply);
        }
    }

    /** Runs a member's operation that answers at once, or throws an {@link ApiException}. */
    public <T> void ask(String group, Function<GroupCoordinatorShard, T> question, Reply<T> reply) {
        submit(group, (table, answer) -> answer.ok(question.apply(table)), reply);
    }

    /** Runs a member's operation that has no result. The reply carries the group's id. */
    public void run(String group, Consumer<GroupCoordinatorShard> operation, Reply<String> reply) {
        ask(
                group,
                table -> {
                    operation.accept(table);
                    return group;
                },
                reply);
    }

    /** Runs a read-only query, which needs only the right to describe the group. */
    public <T> void inspect(String group, Function<GroupCoordinatorShard, T> question, Reply<T> reply) {
        if (reply.survives(() -> admit(group, AccessOperation.DESCRIBE))) {
            router.submit(group, (table, answer) -> answer.ok(question.apply(table)), reply);
        }
    }

    /** Handles a KIP-848 heartbeat. The answer omits topics that the member's pattern matches but it may not see. */
    public void heartbeat(
            String group, ConsumerGroupHeartbeat heartbeatRequest, Reply<ConsumerGroupHeartbeat.Answer> reply) {
        List<String> topics =
                Objects.requireNonNullElse(heartbeatRequest.update().topics(), List.of());
        if (reply.survives(() -> admit(group, AccessOperation.READ, topics.stream(), AccessOperation.DESCRIBE))) {
            router.<ConsumerGroupHeartbeat.Answer>submit(
                    group,
                    (table, answer) -> ConsumerGroup.heartbeat(table, group, heartbeatRequest, answer),
                    reply.from(this::visiblePartOf));
        }
    }

    /** Commits all of the offsets or none. */
    public void commit(String group, MemberIdentity caller, List<OffsetCommit> commits, Reply<String> reply) {
        if (reply.survives(() -> admit(group, commits))) {
            run(group, table -> table.offsets().commit(group, caller, commits), reply);
        }
    }

    /** As {@link #commit}, but the offsets count only once the producer's transaction commits. */
    public void commitInTransaction(
            String group,
            MemberIdentity caller,
            List<OffsetCommit> commits,
            TxnProducer producer,
            Reply<String> reply) {
        CoordinatorRuntime.Operation<GroupCoordinatorShard, String> commit = (table, answer) -> {
            table.offsets().commitInTransaction(group, caller, commits, producer);
            answer.ok(group);
        };
        if (reply.survives(() -> {
            access.require(AccessOperation.WRITE, AccessResource.transactionalId(producer.transactionalId()));
            admit(group, commits);
        })) {
            router.submitInTransaction(group, producer, commit, reply);
        }
    }

    /**
     * Fetches committed offsets. It confirms leadership first, so that a deposed coordinator returns no stale offset.
     *
     * @param asked absent for all that the group has, of the topics that the caller can see
     */
    public void fetch(
            String group, MemberIdentity caller, Optional<List<PartitionName>> asked, Reply<FetchedOffsets> reply) {
        Stream<String> topics = asked.orElse(List.of()).stream().map(PartitionName::topic);
        if (reply.survives(() -> admit(group, AccessOperation.DESCRIBE, topics, AccessOperation.DESCRIBE))) {
            // Partitions that were named are not filtered again: an omitted offset would read as never committed.
            router.<FetchedOffsets>submit(
                    group,
                    (table, answer) -> table.offsets().fetchLatest(group, caller, asked, answer),
                    reply.from(fetched -> asked.isPresent() ? fetched : visiblePartOf(fetched)));
        }
    }

    /** Answers with the topics that members subscribe to, whose offsets stay. */
    public void deleteOffsets(String group, List<PartitionName> asked, Reply<Set<String>> reply) {
        if (reply.survives(() ->
                admit(group, AccessOperation.DELETE, asked.stream().map(PartitionName::topic), AccessOperation.READ))) {
            router.submit(group, (table, answer) -> answer.ok(table.offsets().delete(group, asked)), reply);
        }
    }

    /** Omits the partitions that the caller cannot see, or a member's pattern would reveal every topic. */
    public void describe(String group, Reply<DescribedGroup> reply) {
        inspect(group, table -> visiblePartOf(table.describe(group)), reply);
    }

    public void delete(String group, Reply<String> reply) {
        if (reply.survives(() -> admit(group, AccessOperation.DELETE))) {
            router.submit(
                    group,
                    (table, answer) -> {
                        table.delete(group);
                        answer.ok(group);
                    },
                    reply);
        }
    }

    /** Lists the groups that the caller may describe. The right to describe the cluster covers all of them. */
    public void list(Reply<List<GroupSummary>> reply) {
        router.askAll(
                GroupCoordinatorShard::list,
                reply.from(all -> all.stream()
                        .filter(group -> access.allows(AccessOperation.DESCRIBE, AccessResource.CLUSTER)
                                || access.allows(AccessOperation.DESCRIBE, AccessResource.group(group.id())))
                        .toList()));
    }

    private void admit(String group, List<OffsetCommit> commits) {
        admit(
                group,
                AccessOperation.READ,
                commits.stream().map(commit -> commit.partition().topic()),
                AccessOperation.READ);
    }

    private void admit(String group, AccessOperation onGroup, Stream<String> topics, AccessOperation onTopics) {
        admit(group, onGroup);
        topics.forEach(topic -> access.require(onTopics, AccessResource.topic(topic)));
    }

    private void admit(String group, AccessOperation operation) {
        access.require(operation, AccessResource.group(group));
        if (group.getBytes(StandardCharsets.UTF_8).length > MAX_ID_BYTES) {
            throw new ApiException(ErrorCode.INVALID_GROUP_ID, "A group's id has at most " + MAX_ID_BYTES + " bytes.");
        }
    }

    private ConsumerGroupHeartbeat.Answer visiblePartOf(ConsumerGroupHeartbeat.Answer answer) {
        Set<TopicIdPartition> visible = new TreeSet<>(answer.assigned());
        visible.removeIf(partition -> partitions
                .get()
                .topicWithId(partition.topic())
                .filter(topic -> !sees(topic.name()))
                .isPresent());
        return new ConsumerGroupHeartbeat.Answer(answer.epoch(), visible, answer.mayHaveChanged());
    }

    private DescribedGroup visiblePartOf(DescribedGroup group) {
        return new DescribedGroup(
                group.summary(),
                group.members().stream()
                        .map(member -> new MemberSummary(
                                member.memberId(),
                                member.clientId(),
                                member.host(),
                                member.assigned().stream()
                                        .filter(partition -> sees(partition.topic()))
                                        .toList()))
                        .toList());
    }

    private FetchedOffsets visiblePartOf(FetchedOffsets fetched) {
        return new FetchedOffsets(
                new LinkedHashMap<>(Maps.filterKeys(fetched.offsets(), partition -> sees(partition.topic()))),
                Set.copyOf(Sets.filter(fetched.unstable(), partition -> sees(partition.topic()))));
    }

    private boolean sees(String topic) {
        return access.allows(AccessOperation.DESCRIBE, AccessResource.topic(topic));
    }

    public CoordinatorRouter<GroupCoordinatorShard> router() {
        return router;
    }

    /**
     * Call it before the replicas get the image, so that no coordinator sees an older one than that which elected it.
     */
    public void onView(MetadataImage next) {
        MetadataImage last = view;
        view = next;
        if (last == null) {
            return;
        }
        Map<String, TopicImage> before = last.topics();
        boolean anyDeleted = false;
        boolean anyChanged = before.size() != next.topics().size();
        for (TopicImage was : before.values()) {
            TopicImage is = next.topics().get(was.name());
            anyDeleted |= is == null || !is.id().equals(was.id());
            anyChanged |=
                    is != null && is.partitions().size() != was.partitions().size();
        }
        if (anyDeleted || anyChanged) {
            boolean sweep = anyDeleted;
            router.tellAll(table -> table.onTopicsChanged(sweep));
        }
    }
}
