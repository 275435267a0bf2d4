package io.tideline.server.routing;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.runtime.CoordinatorLog;
import io.tideline.coordinator.runtime.CoordinatorRuntime;
import io.tideline.coordinator.runtime.CoordinatorStateMachine;
import io.tideline.log.config.BrokerClock;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.leader.Leader;
import io.tideline.replication.leader.LeaderListener;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The router that takes a request about a group or transactional id to its coordinator, which is the state machine on
 * the leader of one partition of an internal topic. Any thread may call it.
 */
public final class CoordinatorRouter<M extends CoordinatorStateMachine> implements LeaderListener.Source {
    private final String topic;
    private final Supplier<PartitionRouter> partitions;
    private final BrokerClock clock;
    private final Function<CoordinatorLog, M> factory;

    public CoordinatorRouter(
            InternalTopic topic,
            Supplier<PartitionRouter> partitions,
            BrokerClock clock,
            Function<CoordinatorLog, M> factory) {
        this.topic = topic.topicName();
        this.partitions = partitions;
        this.clock = clock;
        this.factory = factory;
    }

    /** This is Kafka's formula, so that its tools look for a key where it is. */
    public static int partitionOf(String key, int partitions) {
        int hash = key.hashCode();
        return (hash == Integer.MIN_VALUE ? 0 : Math.abs(hash)) % partitions;
    }

    /** Returns empty until the topic has been created. */
    public Optional<PartitionName> partitionOf(String key) {
        MetadataImage view = partitions.get().view();
        return Optional.ofNullable(view.topics().get(topic))
                .map(found -> new PartitionName(
                        topic, partitionOf(key, found.partitions().size())));
    }

    public <T> void submit(String key, CoordinatorRuntime.Operation<M, T> operation, Reply<T> reply) {
        Reply<T> guarded = GuardedReply.of(reply);
        withShard(key, guarded, runtime -> runtime.submit(operation, guarded));
    }

    public <T> void submitTo(int partition, CoordinatorRuntime.Operation<M, T> operation, Reply<T> reply) {
        Reply<T> guarded = GuardedReply.of(reply);
        partitions
                .get()
                .withLeader(
                        new PartitionName(topic, partition),
                        guarded,
                        leader -> shardOf(leader).submit(operation, guarded));
    }

    /** Submits an operation that calls {@link CoordinatorLog#appendInTransaction}. */
    public <T> void submitInTransaction(
            String key, TxnProducer producer, CoordinatorRuntime.Operation<M, T> operation, Reply<T> reply) {
        Reply<T> guarded = GuardedReply.of(reply);
        withShard(key, guarded, runtime -> runtime.submitInTransaction(producer, operation, guarded));
    }

    private <T> void withShard(String key, Reply<T> reply, Consumer<CoordinatorRuntime<M>> action) {
        PartitionName name;
        try {
            name = partitionOf(key)
                    .orElseThrow(() -> new ApiException(
                            ErrorCode.NOT_COORDINATOR, "There is no " + topic + " yet. Ask for the coordinator."));
        } catch (ApiException failure) {
            reply.fail(failure);
            return;
        }
        Reply<T> translated = Reply.of(reply::ok, failure -> reply.fail(CoordinatorRuntime.asCoordinator(failure)));
        partitions.get().withLeader(name, translated, leader -> action.accept(shardOf(leader)));
    }

    /** Joins the answers of all the state machines on this broker. Fails if one of them is still loading. */
    public <T> void askAll(Function<M, List<T>> question, Reply<List<T>> reply) {
        List<PartitionName> led;
        try {
            led = led();
        } catch (ApiException notJoined) {
            reply.fail(notJoined);
            return;
        }
        AtomicReference<ApiException> failed = new AtomicReference<>();
        FanIn.<PartitionName, List<T>>all(
                led,
                (name, done) -> {
                    Reply<List<T>> part = Reply.of(done, failure -> {
                        failed.set(failure);
                        done.accept(List.of());
                    });
                    submitTo(name.partition(), (machine, answer) -> answer.ok(question.apply(machine)), part);
                },
                parts -> {
                    ApiException failure = failed.get();
                    if (failure == null) {
                        reply.ok(parts.stream().flatMap(List::stream).toList());
                    } else if (CoordinatorRuntime.asCoordinator(failure).code() == ErrorCode.NOT_COORDINATOR) {
                        reply.fail(new ApiException(
                                ErrorCode.COORDINATOR_LOADING,
                                "A partition of " + topic + " is changing leaders. Retry."));
                    } else {
                        reply.fail(failure);
                    }
                });
    }

    /** Notifies every state machine. One that is still loading misses the event, and must catch up when it starts. */
    public void tellAll(Consumer<M> event) {
        for (PartitionName name : led()) {
            partitions.get().ifLeading(name, leader -> shardOf(leader).tell(event));
        }
    }

    /**
     * Shows the leader's state machine, uncommitted changes included, if the leader is of this router's topic and has
     * loaded. Call it on the leader's loop.
     */
    public void inspect(String leadersTopic, Leader leader, Consumer<M> look) {
        if (leadersTopic.equals(topic)) {
            shardOf(leader).tell(look);
        }
    }

    @Override
    public Optional<LeaderListener> listenerFor(LeaderListener.LeaderContext leaderContext) {
        return leaderContext.replica().name().topic().equals(topic)
                ? Optional.of(CoordinatorRuntime.start(leaderContext, clock, factory))
                : Optional.empty();
    }

    /** The partitions of the internal topic that this broker leads. */
    public List<PartitionName> led() {
        TopicImage found = partitions.get().view().topics().get(topic);
        OptionalInt self = OptionalInt.of(partitions.get().brokerId());
        return found == null
                ? List.of()
                : IntStream.range(0, found.partitions().size())
                        .filter(partition ->
                                found.partitions().get(partition).leader().equals(self))
                        .mapToObj(found::partitionName)
                        .toList();
    }

    @SuppressWarnings("unchecked") // Every leader of this topic got its listener from listenerFor.
    private CoordinatorRuntime<M> shardOf(Leader leader) {
        return (CoordinatorRuntime<M>) leader.leaderListener().orElseThrow();
    }
}
