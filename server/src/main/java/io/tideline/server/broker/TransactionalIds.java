package io.tideline.server.broker;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.shard.Shard;
import io.tideline.coordinator.transaction.Markers;
import io.tideline.coordinator.transaction.Outcomes;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.Protocol;
import io.tideline.coordinator.transaction.Transaction;
import io.tideline.coordinator.transaction.TransactionCoordinator;
import io.tideline.coordinator.transaction.TransactionSettings;
import io.tideline.log.BrokerClock;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.loop.Reply;
import io.tideline.server.access.Access;
import io.tideline.v1.ErrorCode;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The transactional ids that this broker coordinates, whatever protocol asks. {@link TransactionCoordinator} says what
 * each call does. Any thread may call it. Answers come on any thread, once what they rest on is replicated.
 */
public final class TransactionalIds {
    private final BrokerClock clock;
    private final Shards<TransactionCoordinator> shards;
    private final Access access;

    TransactionalIds(
            Supplier<Partitions> partitions,
            BrokerClock clock,
            TransactionSettings settings,
            ProducerIds producerIds,
            Markers markers,
            TransactionFlushPolicy flushPolicy,
            Outcomes outcomes) {
        this.clock = clock;
        this.access = Access.UNCHECKED;
        this.shards = new Shards<>(
                InternalTopic.TRANSACTIONS,
                partitions,
                clock,
                journal -> new TransactionCoordinator(
                        journal, settings, producerIds::next, markers, flushPolicy::needsFlush, outcomes));
    }

    private TransactionalIds(TransactionalIds own, Access access) {
        this.clock = own.clock;
        this.shards = own.shards;
        this.access = access;
    }

    TransactionalIds as(Access caller) {
        return new TransactionalIds(this, caller);
    }

    public void init(String id, int timeoutMs, Optional<ProducerEpoch> claim, Reply<ProducerEpoch> reply) {
        submit(id, (coordinator, answer) -> coordinator.init(id, timeoutMs, claim, answer), reply);
    }

    /** @param view one that has all the partitions */
    public void add(
            String id,
            ProducerEpoch producer,
            List<PartitionName> partitions,
            ClusterView view,
            Protocol protocol,
            Reply<Integer> reply) {
        if (reply.survives(
                () -> partitions.forEach(name -> access.require(Operation.WRITE, Resource.topic(name.topic()))))) {
            include(id, producer, partitions, view, protocol, reply);
        }
    }

    /** @param home the partition that holds the group's offsets, which {@code view} has */
    public void addGroup(
            String id,
            ProducerEpoch producer,
            String group,
            PartitionName home,
            ClusterView view,
            Reply<Integer> reply) {
        if (reply.survives(() -> access.require(Operation.READ, Resource.group(group)))) {
            include(id, producer, List.of(home), view, Protocol.V1, reply);
        }
    }

    private void include(
            String id,
            ProducerEpoch producer,
            List<PartitionName> partitions,
            ClusterView view,
            Protocol protocol,
            Reply<Integer> reply) {
        submit(
                id,
                (coordinator, answer) -> {
                    checkNotDeposed(id, coordinator, view);
                    coordinator.add(id, producer, partitions, protocol, answer);
                },
                reply);
    }

    public void end(String id, ProducerEpoch producer, boolean commit, Protocol protocol, Reply<ProducerEpoch> reply) {
        submit(id, (coordinator, answer) -> coordinator.end(id, producer, commit, protocol, answer), reply);
    }

    public void abort(String id, Reply<Boolean> reply) {
        submit(id, (coordinator, answer) -> answer.ok(coordinator.abort(id)), reply);
    }

    /** Without the partitions that the caller cannot see. */
    public void describe(String id, Reply<Transaction> reply) {
        Predicate<String> visible = topic -> access.allows(Operation.DESCRIBE, Resource.topic(topic));
        submit(
                id,
                Operation.DESCRIBE,
                (coordinator, answer) -> answer.ok(coordinator.describe(id).onlyOn(visible)),
                reply);
    }

    /** Those that the caller can see. */
    public void list(Reply<List<Transaction>> reply) {
        shards.askAll(
                TransactionCoordinator::list,
                Reply.<List<Transaction>>of(
                        all -> reply.ok(all.stream()
                                .filter(transaction ->
                                        access.allows(Operation.DESCRIBE, Resource.transactionalId(transaction.id())))
                                .toList()),
                        reply::fail));
    }

    /** By the clock that a transaction's times come from. */
    public long nowMs() {
        return clock.millis();
    }

    void verify(String id, ProducerEpoch producer, List<PartitionName> partitions, Reply<Integer> reply) {
        submit(id, (coordinator, answer) -> coordinator.verify(id, producer, partitions, answer), reply);
    }

    Shards<TransactionCoordinator> shards() {
        return shards;
    }

    static Optional<PartitionName> homeOf(String id, ClusterView view) {
        return Optional.ofNullable(view.topics().get(InternalTopic.TRANSACTIONS.topicName()))
                .map(topic -> topic.partitionName(
                        Shards.partitionOf(id, topic.partitions().size())));
    }

    /**
     * Every successor then starts from a later view than the one that had the partitions. It can take a topic that it
     * does not know for deleted, and go without its markers.
     */
    private static void checkNotDeposed(String id, TransactionCoordinator coordinator, ClusterView view) {
        if (homeOf(id, view)
                .filter(home -> view.partition(home).leaderEpoch() > coordinator.epoch())
                .isPresent()) {
            throw new Failure(ErrorCode.NOT_COORDINATOR, "The coordinator of '%s' has changed.".formatted(id));
        }
    }

    private <T> void submit(String id, Shard.Operation<TransactionCoordinator, T> operation, Reply<T> reply) {
        submit(id, Operation.WRITE, operation, reply);
    }

    private <T> void submit(
            String id, Operation right, Shard.Operation<TransactionCoordinator, T> operation, Reply<T> reply) {
        if (!reply.survives(() -> access.require(right, Resource.transactionalId(id)))) {
            return;
        }
        if (id.isEmpty() || id.getBytes(StandardCharsets.UTF_8).length > Short.MAX_VALUE) {
            reply.fail(new Failure(ErrorCode.INVALID_REQUEST, "A transactional id must have 1 to 32,767 bytes."));
        } else {
            shards.submit(
                    id,
                    (coordinator, answer) -> {
                        try {
                            operation.run(coordinator, answer);
                        } catch (Failure refusal) {
                            coordinator.refuse(refusal, answer);
                        }
                    },
                    reply);
        }
    }
}
