package io.tideline.coordinator.shard;

import io.tideline.log.BrokerClock;
import io.tideline.model.Failure;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.replication.Acks;
import io.tideline.replication.Tenant;
import io.tideline.replication.TransactionCheck.Claim;
import io.tideline.replication.loop.Reply;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The runtime of a coordinator's {@link Machine} on a partition's leader, for one leader epoch, like Kafka's
 * {@code CoordinatorRuntime}. An unexpected exception discards only the state machine, which is then rebuilt from the
 * log. Call it on the partition's loop.
 */
public final class Shard<M extends Machine> implements Tenant {
    static final Logger LOG = LoggerFactory.getLogger(Shard.class);

    private static final long COMMIT_TIMEOUT_MS = 5_000;
    private static final long REBUILD_AFTER_MS = 1_000;
    private static final long MAX_RETRY_MS = 16_000;

    /** A request to the state machine. It answers once, now or later, or throws a {@link Failure} instead. */
    public interface Operation<M, T> {
        void run(M machine, Reply<T> reply);
    }

    private final Lease lease;
    private final BrokerClock clock;
    private final Function<Journal, M> factory;
    private @Nullable Life life;
    private Failure whyNotServing;
    private boolean resigned;
    private long retryMs = REBUILD_AFTER_MS;

    private Shard(Lease lease, BrokerClock clock, Function<Journal, M> factory) {
        this.lease = lease;
        this.clock = clock;
        this.factory = factory;
        this.whyNotServing = new Failure(
                ErrorCode.COORDINATOR_LOADING, "The new coordinator is reading " + lease.replica() + ". Retry.");
    }

    public static <M extends Machine> Shard<M> start(Lease lease, BrokerClock clock, Function<Journal, M> factory) {
        Shard<M> shard = new Shard<>(lease, clock, factory);
        lease.replica().loop().execute(shard::load);
        return shard;
    }

    /** Translates a partition's error into the one that a coordinator's client expects. */
    public static Failure asCoordinator(Failure failure) {
        ErrorCode code = switch (failure.code()) {
            case NOT_LEADER -> ErrorCode.NOT_COORDINATOR;
            case NOT_ENOUGH_REPLICAS, STORAGE_FAILURE, TIMED_OUT -> ErrorCode.UNAVAILABLE;
            default -> failure.code();
        };
        // A copy would lose what a subclass carries, such as a Kafka error code.
        return code == failure.code()
                ? failure
                : new Failure(failure.toProto().toBuilder().setCode(code).build());
    }

    /** Runs the operation. Its answer, even an error, is held back until the state behind it is committed. */
    public <T> void submit(Operation<M, T> operation, Reply<T> reply) {
        Life current = life;
        if (current == null || !current.serving) {
            reply.fail(whyNotServing);
            return;
        }
        Held<T> held = new Held<>(current, unlessStale(reply));
        try {
            operation.run(current.machine, held);
        } catch (Failure refused) {
            held.fail(refused);
        } catch (RuntimeException fault) {
            current.onFault(fault);
            held.fail(whyNotServing);
        }
    }

    /** Submits the operation once the transaction coordinator confirms that this partition is in the transaction. */
    public <T> void submitInTransaction(Claim claim, Operation<M, T> operation, Reply<T> reply) {
        Reply<T> translated = Reply.of(reply::ok, failure -> reply.fail(asCoordinator(failure)));
        Reply<T> checked =
                Reply.of(reply::ok, failure -> lease.writes().refuse(failure, COMMIT_TIMEOUT_MS, translated));
        lease.transactions()
                .admit(claim, COMMIT_TIMEOUT_MS, Reply.of(confirmed -> submit(operation, checked), translated::fail));
    }

    /** Runs a task on the state machine, unless that is loading or has stopped. */
    public void tell(Consumer<M> task) {
        Life current = life;
        if (current != null && current.serving) {
            current.guarded(() -> task.accept(current.machine));
        }
    }

    @Override
    public void onAppended(BatchView batch) {
        Life current = life;
        if (current != null && current.serving) {
            current.guarded(() -> Replay.apply(batch, current.machine));
        }
    }

    @Override
    public void onEvicted(Failure notLeader) {
        resigned = true;
        end(asCoordinator(notLeader));
    }

    /** Fails the reply if this leader may be deposed, which an answer that needs no write would not find out. */
    private <T> Reply<T> unlessStale(Reply<T> reply) {
        return Reply.of(
                result -> {
                    if (lease.reads().mayBeStale()) {
                        reply.fail(stale());
                    } else {
                        reply.ok(result);
                    }
                },
                failure -> reply.fail(lease.reads().mayBeStale() ? stale() : failure));
    }

    private Failure stale() {
        return new Failure(
                        ErrorCode.NOT_COORDINATOR,
                        "%s has lost its followers, and may have another leader. Ask for the coordinator again."
                                .formatted(lease.replica()))
                .withOutcomeUnknown();
    }

    private void load() {
        if (!resigned) {
            Life next = new Life();
            life = next;
            next.guarded(new Replay(lease, next.machine, next, next::serve)::proceed);
        }
    }

    /**
     * Resigns after a failed replay, which would most likely fail again here: another broker has its own copy of the
     * log, and may run another release. If this leader cannot resign, it loads again.
     */
    private void resignOrLoad() {
        if (!resigned && !lease.replica().resign()) {
            load();
        }
    }

    private void end(Failure reason) {
        Life ending = life;
        life = null;
        whyNotServing = reason;
        if (ending != null) {
            ending.serving = false;
            // It stops in a task of its own, because it may be in the middle of the append that ended it.
            lease.replica().loop().execute(() -> ending.machine.stop(reason));
        }
    }

    /** One instance of the state machine, from its loading until it stops. */
    private final class Life implements Journal {
        final M machine;
        boolean serving;

        Life() {
            this.machine = factory.apply(this);
        }

        void serve() {
            serving = true;
            machine.start();
        }

        @Override
        public void append(List<Change> changes) {
            append(changes, records -> records.build(Compression.NONE));
        }

        @Override
        public void appendInTransaction(Claim claim, List<Change> changes) {
            append(changes, records -> lease.transactions().nextBatch(claim, records));
        }

        private void append(List<Change> changes, Function<BatchBuilder, ByteBuffer> finish) {
            checkServing();
            if (changes.isEmpty()) {
                return;
            }
            BatchBuilder builder = new BatchBuilder(256);
            long nowMs = nowMs();
            changes.forEach(change -> builder.append(nowMs, change.key(), change.value(), List.of()));
            ByteBuffer batch = finish.apply(builder);
            int limit = lease.replica().config().maxMessageBytes();
            if (batch.remaining() > limit) {
                throw new Failure(
                        ErrorCode.BATCH_TOO_LARGE,
                        "The change takes %d bytes, but %s allows %d in a batch. Nothing was stored."
                                .formatted(batch.remaining(), lease.replica(), limit));
            }
            try {
                lease.writes().store(batch, Acks.ALL);
            } catch (Failure refused) {
                throw asCoordinator(refused);
            }
            if (!serving) {
                throw whyNotServing.withOutcomeUnknown();
            }
        }

        @Override
        public void requireFlush() {
            if (serving) {
                lease.writes().requireFlush();
            }
        }

        @Override
        public <T> void afterCommit(T result, Reply<T> reply) {
            if (!serving) {
                reply.fail(whyNotServing.withOutcomeUnknown());
                return;
            }
            lease.writes().afterCommit(result, COMMIT_TIMEOUT_MS, fromPartition(reply));
        }

        @Override
        public <T> void afterLeadershipCheck(T result, Reply<T> reply) {
            if (serving) {
                lease.rollCall().callOrAskStore(result, COMMIT_TIMEOUT_MS, fromPartition(reply));
            } else {
                reply.fail(whyNotServing);
            }
        }

        @Override
        public boolean predatesUncleanElection(long offset) {
            return lease.reads().predatesUncleanElection(offset);
        }

        @Override
        public int epoch() {
            return lease.leaderEpoch();
        }

        @Override
        public long nowMs() {
            return clock.millis();
        }

        @Override
        public OptionalLong reachedMs() {
            return clock.reachedMs();
        }

        @Override
        public void execute(Runnable task) {
            lease.replica().loop().execute(() -> whileAlive(task));
        }

        @Override
        public Timer schedule(long delayMs, Runnable task) {
            return lease.replica().loop().schedule(delayMs, () -> whileAlive(task));
        }

        private <T> Reply<T> fromPartition(Reply<T> reply) {
            return Reply.of(
                    result -> guarded(() -> reply.ok(result)),
                    failure -> guarded(() -> reply.fail(asCoordinator(failure))));
        }

        private void checkServing() {
            if (!serving) {
                throw whyNotServing;
            }
        }

        private void whileAlive(Runnable task) {
            if (life == this) {
                guarded(task);
            }
        }

        /** Runs a task, and takes even a {@link Failure} as a fault: the state machine has left some work undone. */
        void guarded(Runnable task) {
            try {
                task.run();
            } catch (RuntimeException fault) {
                onFault(fault);
            }
        }

        void onFault(RuntimeException fault) {
            LOG.error("The coordinator of {} failed: {}", lease.replica(), fault.getMessage(), fault);
            if (life != this) {
                return;
            }
            boolean hadLoaded = serving;
            end(new Failure(
                    ErrorCode.UNAVAILABLE,
                    "The coordinator of %s failed: %s".formatted(lease.replica(), fault.getMessage())));
            if (hadLoaded) {
                lease.replica().loop().schedule(REBUILD_AFTER_MS, Shard.this::load);
            } else {
                lease.replica().loop().schedule(retryMs, Shard.this::resignOrLoad);
                retryMs = Math.min(2 * retryMs, MAX_RETRY_MS);
            }
        }
    }

    private static final class Held<T> implements Reply<T> {
        private final Journal journal;
        private final Reply<T> reply;
        private boolean answered;

        Held(Journal journal, Reply<T> reply) {
            this.journal = journal;
            this.reply = reply;
        }

        @Override
        public void ok(T result) {
            if (isFirstAnswer()) {
                journal.afterCommit(result, reply);
            }
        }

        @Override
        public void fail(Failure failure) {
            if (isFirstAnswer()) {
                journal.afterCommit(failure, Reply.of(reply::fail, reply::fail));
            }
        }

        /** Only the first answer counts: an operation that throws may have answered, or be failed again on stop. */
        private boolean isFirstAnswer() {
            boolean first = !answered;
            answered = true;
            return first;
        }
    }
}
