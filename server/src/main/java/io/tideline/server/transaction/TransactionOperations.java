package io.tideline.server.transaction;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.runtime.CoordinatorRuntime;
import io.tideline.coordinator.transaction.MarkerChannel;
import io.tideline.coordinator.transaction.OutcomeResolver;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionCoordinator;
import io.tideline.coordinator.transaction.TransactionMetadata;
import io.tideline.coordinator.transaction.TransactionSettings;
import io.tideline.coordinator.transaction.TransactionVersion;
import io.tideline.log.config.BrokerClock;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.access.CallerRights;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.ErrorCode;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The operations on the transactional ids that this broker coordinates, for both listeners. {@link
 * TransactionCoordinator} says what each call does. Any thread may call it. Answers come on any thread, once the
 * records that they depend on are replicated.
 */
public final class TransactionOperations {
    private final BrokerClock clock;
    private final CoordinatorRouter<TransactionCoordinator> router;
    private final CallerRights access;

    TransactionOperations(
            Supplier<PartitionRouter> partitions,
            BrokerClock clock,
            TransactionSettings settings,
            ProducerIdManager producerIds,
            MarkerChannel markers,
            TransactionFlushPolicy flushPolicy,
            OutcomeResolver outcomes) {
        this.clock = clock;
        this.access = CallerRights.UNCHECKED;
        this.router = new CoordinatorRouter<>(
                InternalTopic.TRANSACTIONS,
                partitions,
                clock,
                coordinatorLog -> new TransactionCoordinator(
                        coordinatorLog, settings, producerIds::next, markers, flushPolicy::needsFlush, outcomes));
    }

    private TransactionOperations(TransactionOperations own, CallerRights access) {
        this.clock = own.clock;
        this.router = own.router;
        this.access = access;
    }

    public TransactionOperations as(CallerRights caller) {
        return new TransactionOperations(this, caller);
    }

    public void init(String id, int timeoutMs, Optional<ProducerEpoch> claim, Reply<ProducerEpoch> reply) {
        submit(id, (coordinator, answer) -> coordinator.init(id, timeoutMs, claim, answer), reply);
    }

    /**
     * @param view an image that has all the partitions
     */
    public void add(
            String id,
            ProducerEpoch producer,
            List<PartitionName> partitions,
            MetadataImage view,
            TransactionVersion protocol,
            Reply<Integer> reply) {
        if (reply.survives(() -> partitions.forEach(
                name -> access.require(AccessOperation.WRITE, AccessResource.topic(name.topic()))))) {
            include(id, producer, partitions, view, protocol, reply);
        }
    }

    /** @param home the partition that holds the group's offsets, which {@code view} has */
    public void addGroup(
            String id,
            ProducerEpoch producer,
            String group,
            PartitionName home,
            MetadataImage view,
            Reply<Integer> reply) {
        if (reply.survives(() -> access.require(AccessOperation.READ, AccessResource.group(group)))) {
            include(id, producer, List.of(home), view, TransactionVersion.V1, reply);
        }
    }

    private void include(
            String id,
            ProducerEpoch producer,
            List<PartitionName> partitions,
            MetadataImage view,
            TransactionVersion protocol,
            Reply<Integer> reply) {
        submit(
                id,
                (coordinator, answer) -> {
                    checkNotDeposed(id, coordinator, view);
                    coordinator.add(id, producer, partitions, protocol, answer);
                },
                reply);
    }

    public void end(
            String id,
            ProducerEpoch producer,
            boolean commit,
            TransactionVersion protocol,
            Reply<ProducerEpoch> reply) {
        submit(id, (coordinator, answer) -> coordinator.end(id, producer, commit, protocol, answer), reply);
    }

    public void abort(String id, Reply<Boolean> reply) {
        submit(id, (coordinator, answer) -> answer.ok(coordinator.abort(id)), reply);
    }

    /** Omits the partitions that the caller cannot see. */
    public void describe(String id, Reply<TransactionMetadata> reply) {
        Predicate<String> visible = topic -> access.allows(AccessOperation.DESCRIBE, AccessResource.topic(topic));
        submit(
                id,
                AccessOperation.DESCRIBE,
                (coordinator, answer) -> answer.ok(coordinator.describe(id).onlyOn(visible)),
                reply);
    }

    /** Lists the transactions that the caller may describe. */
    public void list(Reply<List<TransactionMetadata>> reply) {
        router.askAll(
                TransactionCoordinator::list,
                reply.from(all -> all.stream()
                        .filter(transaction -> access.allows(
                                AccessOperation.DESCRIBE, AccessResource.transactionalId(transaction.id())))
                        .toList()));
    }

    /** The time by the clock that stamps transactions. */
    public long nowMs() {
        return clock.millis();
    }

    void verify(String id, ProducerEpoch producer, List<PartitionName> partitions, Reply<Integer> reply) {
        submit(id, (coordinator, answer) -> coordinator.verify(id, producer, partitions, answer), reply);
    }

    public CoordinatorRouter<TransactionCoordinator> router() {
        return router;
    }

    static Optional<PartitionName> homeOf(String id, MetadataImage view) {
        return Optional.ofNullable(view.topics().get(InternalTopic.TRANSACTIONS.topicName()))
                .map(topic -> topic.partitionName(
                        CoordinatorRouter.partitionOf(id, topic.partitions().size())));
    }

    /**
     * Refuses if the image already names a later coordinator. So every later coordinator starts from an image that has
     * had the added partitions, and may treat a topic that it does not know as deleted and skip its markers.
     */
    private static void checkNotDeposed(String id, TransactionCoordinator coordinator, MetadataImage view) {
        if (homeOf(id, view)
                .filter(home -> view.partition(home).leaderEpoch() > coordinator.epoch())
                .isPresent()) {
            throw new ApiException(ErrorCode.NOT_COORDINATOR, "The coordinator of '%s' has changed.".formatted(id));
        }
    }

    private <T> void submit(
            String id, CoordinatorRuntime.Operation<TransactionCoordinator, T> operation, Reply<T> reply) {
        submit(id, AccessOperation.WRITE, operation, reply);
    }

    private <T> void submit(
            String id,
            AccessOperation right,
            CoordinatorRuntime.Operation<TransactionCoordinator, T> operation,
            Reply<T> reply) {
        if (!reply.survives(() -> access.require(right, AccessResource.transactionalId(id)))) {
            return;
        }
        if (id.isEmpty() || id.getBytes(StandardCharsets.UTF_8).length > Short.MAX_VALUE) {
            reply.fail(new ApiException(ErrorCode.INVALID_REQUEST, "A transactional id must have 1 to 32,767 bytes."));
        } else {
            router.submit(
                    id,
                    (coordinator, answer) -> {
                        try {
                            operation.run(coordinator, answer);
                        } catch (ApiException refusal) {
                            coordinator.refuse(refusal, answer);
                        }
                    },
                    reply);
        }
    }
}
