package io.tideline.server.broker;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.Commit;
import io.tideline.coordinator.group.Fetched;
import io.tideline.coordinator.group.GroupDescription;
import io.tideline.coordinator.group.GroupMemory;
import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.GroupTable;
import io.tideline.coordinator.group.MemberSummary;
import io.tideline.coordinator.group.OffsetPolicy;
import io.tideline.coordinator.group.Protocol;
import io.tideline.coordinator.group.assign.PartitionId;
import io.tideline.coordinator.group.classic.Classic;
import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerPolicy;
import io.tideline.coordinator.group.consumer.Heartbeat;
import io.tideline.coordinator.shard.Shard;
import io.tideline.log.BrokerClock;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.TransactionCheck.Claim;
import io.tideline.replication.loop.Reply;
import io.tideline.server.access.Access;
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
 * The groups that this broker coordinates, whatever protocol asks. Any thread may call it. Answers come on any thread,
 * once what they rest on is replicated.
 */
public final class Groups {
    public static final List<Setting<?>> SETTINGS = Stream.of(
                    OffsetPolicy.SETTINGS, ClassicSettings.ALL, ConsumerPolicy.SETTINGS)
            .flatMap(List::stream)
            .toList();

    /** The id is repeated for every offset or member that a request names, so a long one would fill the heap. */
    private static final int MAX_ID_BYTES = 512;

    private final OffsetPolicy policy;
    private final ConsumerPolicy consumerPolicy;
    private final Shards<GroupTable> shards;
    private final Supplier<Partitions> partitions;
    private final Access access;

    /** Only in the broker's own instance. */
    private volatile @Nullable ClusterView view;

    Groups(
            Supplier<Partitions> partitions,
            BrokerClock clock,
            Settings settings,
            GroupMemory memory,
            GroupMemory offsetMemory) {
        this.partitions = partitions;
        this.access = Access.UNCHECKED;
        this.consumerPolicy = ConsumerPolicy.from(settings);
        List<Protocol> protocols = List.of(
                Classic.protocol(ClassicSettings.from(settings), memory),
                ConsumerGroup.protocol(consumerPolicy, memory));
        this.policy = OffsetPolicy.from(settings);
        this.shards = new Shards<>(
                InternalTopic.OFFSETS,
                partitions,
                clock,
                journal ->
                        new GroupTable(journal, protocols, policy, offsetMemory, () -> Objects.requireNonNull(view)));
    }

    private Groups(Groups own, Access access) {
        this.policy = own.policy;
        this.consumerPolicy = own.consumerPolicy;
        this.shards = own.shards;
        this.partitions = own.partitions;
        this.access = access;
    }

    public OffsetPolicy offsetPolicy() {
        return policy;
    }

    public ConsumerPolicy consumerPolicy() {
        return consumerPolicy;
    }

    Groups as(Access caller) {
        return new Groups(this, caller);
    }

    /** Runs a member's operation, which may answer later. */
    public <T> void submit(String group, Shard.Operation<GroupTable, T> operation, Reply<T> reply) {
        if (reply.survives(() -> admit(group, Operation.READ))) {
            shards.submit(group, operation, reply);
        }
    }

    /** Runs a member's operation that answers at once, or throws a {@link Failure}. */
    public <T> void ask(String group, Function<GroupTable, T> question, Reply<T> reply) {
        submit(group, (table, answer) -> answer.ok(question.apply(table)), reply);
    }

    /** Runs a member's operation that has nothing to tell. The reply carries the group's id. */
    public void run(String group, Consumer<GroupTable> operation, Reply<String> reply) {
        ask(
                group,
                table -> {
                    operation.accept(table);
                    return group;
                },
                reply);
    }

    /** Answers an onlooker's question, which changes nothing. */
    public <T> void inspect(String group, Function<GroupTable, T> question, Reply<T> reply) {
        if (reply.survives(() -> admit(group, Operation.DESCRIBE))) {
            shards.submit(group, (table, answer) -> answer.ok(question.apply(table)), reply);
        }
    }

    /** A pattern may match topics that the member cannot see. It is not told of their partitions. */
    public void heartbeat(String group, Heartbeat beat, Reply<Heartbeat.Answer> reply) {
        List<String> topics = Objects.requireNonNullElse(beat.update().topics(), List.of());
        if (reply.survives(() -> admit(group, Operation.READ, topics.stream(), Operation.DESCRIBE))) {
            shards.<Heartbeat.Answer>submit(
                    group,
                    (table, answer) -> ConsumerGroup.heartbeat(table, group, beat, answer),
                    Reply.of(answer -> reply.ok(visiblePartOf(answer)), reply::fail));
        }
    }

    /** Stores all or none. */
    public void commit(String group, Caller caller, List<Commit> commits, Reply<String> reply) {
        if (reply.survives(() -> admit(group, commits))) {
            run(group, table -> table.offsets().commit(group, caller, commits), reply);
        }
    }

    /** As {@link #commit}, but the offsets count only once the producer's transaction commits. */
    public void commitInTransaction(
            String group, Caller caller, List<Commit> commits, Claim claim, Reply<String> reply) {
        Shard.Operation<GroupTable, String> commit = (table, answer) -> {
            table.offsets().commitInTransaction(group, caller, commits, claim);
            answer.ok(group);
        };
        if (reply.survives(() -> {
            access.require(Operation.WRITE, Resource.transactionalId(claim.transactionalId()));
            admit(group, commits);
        })) {
            shards.submitInTransaction(group, claim, commit, reply);
        }
    }

    /**
     * Takes a round trip to the followers, so that a deposed coordinator gives no offset that has since moved on.
     *
     * @param asked absent for all that the group has, of the topics that the caller can see
     */
    public void fetch(String group, Caller caller, Optional<List<PartitionName>> asked, Reply<Fetched> reply) {
        Stream<String> topics = asked.orElse(List.of()).stream().map(PartitionName::topic);
        if (reply.survives(() -> admit(group, Operation.DESCRIBE, topics, Operation.DESCRIBE))) {
            // What was asked for is not judged again: an offset that is left out would read as never committed.
            shards.<Fetched>submit(
                    group,
                    (table, answer) -> table.offsets().fetchLatest(group, caller, asked, answer),
                    Reply.of(fetched -> reply.ok(asked.isPresent() ? fetched : visiblePartOf(fetched)), reply::fail));
        }
    }

    /** Answers with the topics that members subscribe to, whose offsets stay. */
    public void deleteOffsets(String group, List<PartitionName> asked, Reply<Set<String>> reply) {
        if (reply.survives(
                () -> admit(group, Operation.DELETE, asked.stream().map(PartitionName::topic), Operation.READ))) {
            shards.submit(group, (table, answer) -> answer.ok(table.offsets().delete(group, asked)), reply);
        }
    }

    /** Without the partitions that the caller cannot see, or a member's pattern would list every topic for it. */
    public void describe(String group, Reply<GroupDescription> reply) {
        inspect(group, table -> visiblePartOf(table.describe(group)), reply);
    }

    public void delete(String group, Reply<String> reply) {
        if (reply.survives(() -> admit(group, Operation.DELETE))) {
            shards.submit(
                    group,
                    (table, answer) -> {
                        table.delete(group);
                        answer.ok(group);
                    },
                    reply);
        }
    }

    /** Those that the caller can see, which with the right to describe the cluster is all. */
    public void list(Reply<List<GroupSummary>> reply) {
        shards.askAll(
                GroupTable::list,
                Reply.<List<GroupSummary>>of(
                        all -> reply.ok(all.stream()
                                .filter(group -> access.allows(Operation.DESCRIBE, Resource.CLUSTER)
                                        || access.allows(Operation.DESCRIBE, Resource.group(group.id())))
                                .toList()),
                        reply::fail));
    }

    private void admit(String group, List<Commit> commits) {
        admit(
                group,
                Operation.READ,
                commits.stream().map(commit -> commit.partition().topic()),
                Operation.READ);
    }

    private void admit(String group, Operation onGroup, Stream<String> topics, Operation onTopics) {
        admit(group, onGroup);
        topics.forEach(topic -> access.require(onTopics, Resource.topic(topic)));
    }

    private void admit(String group, Operation operation) {
        access.require(operation, Resource.group(group));
        if (group.getBytes(StandardCharsets.UTF_8).length > MAX_ID_BYTES) {
            throw new Failure(ErrorCode.INVALID_GROUP_ID, "A group's id has at most " + MAX_ID_BYTES + " bytes.");
        }
    }

    private Heartbeat.Answer visiblePartOf(Heartbeat.Answer answer) {
        Set<PartitionId> visible = new TreeSet<>(answer.assigned());
        visible.removeIf(partition -> partitions
                .get()
                .topicWithId(partition.topic())
                .filter(topic -> !sees(topic.name()))
                .isPresent());
        return new Heartbeat.Answer(answer.epoch(), visible, answer.mayHaveChanged());
    }

    private GroupDescription visiblePartOf(GroupDescription group) {
        return new GroupDescription(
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

    private Fetched visiblePartOf(Fetched fetched) {
        return new Fetched(
                new LinkedHashMap<>(Maps.filterKeys(fetched.offsets(), partition -> sees(partition.topic()))),
                Set.copyOf(Sets.filter(fetched.unstable(), partition -> sees(partition.topic()))));
    }

    private boolean sees(String topic) {
        return access.allows(Operation.DESCRIBE, Resource.topic(topic));
    }

    Shards<GroupTable> shards() {
        return shards;
    }

    /** Before the replicas hear of the view, so that no coordinator is older than the view that appointed it. */
    void onView(ClusterView next) {
        ClusterView last = view;
        view = next;
        if (last == null) {
            return;
        }
        Map<String, Topic> before = last.topics();
        boolean anyDeleted = false;
        boolean anyChanged = before.size() != next.topics().size();
        for (Topic was : before.values()) {
            Topic is = next.topics().get(was.name());
            anyDeleted |= is == null || !is.id().equals(was.id());
            anyChanged |=
                    is != null && is.partitions().size() != was.partitions().size();
        }
        if (anyDeleted || anyChanged) {
            boolean sweep = anyDeleted;
            shards.tellAll(table -> table.onTopicsChanged(sweep));
        }
    }
}
