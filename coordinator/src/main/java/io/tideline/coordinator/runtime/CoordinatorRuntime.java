package io.tideline.coordinator.runtime;

import io.tideline.log.config.BrokerClock;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.replication.Acks;
import io.tideline.replication.leader.LeaderListener;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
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
 * The runtime of a coordinator's {@link CoordinatorStateMachine} on a partition's leader, for one leader epoch, like Kafka's
 * {@code CoordinatorRuntime}. An unexpected exception discards only the state machine, which is then rebuilt from the
 * log. Call it on the partition's loop.
 */
public final class CoordinatorRuntime<M extends CoordinatorStateMachine> implements LeaderListener {
    static final Logger LOG = LoggerFactory.getLogger(CoordinatorRuntime.class);

    private static final long COMMIT_TIMEOUT_MS = 5_000;
    private static final long REBUILD_AFTER_MS = 1_000;
    private static final long MAX_RETRY_MS = 16_000;

    /** A request to the state machine. It answers once, now or later, or throws an {@link ApiException} instead. */
    public interface Operation<M, T> {
        void run(M machine, Reply<T> reply);
    }

    private final LeaderContext leaderContext;
    private final BrokerClock clock;
    private final Function<CoordinatorLog, M> factory;
    private @Nullable Instance instance;
    private ApiException whyNotServing;
    private boolean resigned;
    private long retryMs = REBUILD_AFTER_MS;

    private CoordinatorRuntime(LeaderContext leaderContext, BrokerClock clock, Function<CoordinatorLog, M> factory) {
        this.leaderContext = leaderContext;
        this.clock = clock;
        this.factory = factory;
        this.whyNotServing = new ApiException(
                ErrorCode.COORDINATOR_LOADING,
                "The new coordinator is reading " + leaderContext.replica() + ". Retry.");
    }

    public static <M extends CoordinatorStateMachine> CoordinatorRuntime<M> start(
            LeaderContext leaderContext, BrokerClock clock, Function<CoordinatorLog, M> factory) {
        CoordinatorRuntime<M> runtime = new CoordinatorRuntime<>(leaderContext, clock, factory);
        leaderContext.replica().loop().execute(runtime::load);
        return runtime;
    }

    /** Translates a partition's error into the one that a coordinator's client expects. */
    public static ApiException asCoordinator(ApiException failure) {
        ErrorCode code = switch (failure.code()) {
            case NOT_LEADER -> ErrorCode.NOT_COORDINATOR;
            case NOT_ENOUGH_REPLICAS, STORAGE_FAILURE, TIMED_OUT -> ErrorCode.UNAVAILABLE;
            default -> failure.code();
        };
        // A copy would lose what a subclass carries, such as a Kafka error code.
        return code == failure.code()
                ? failure
                : new ApiException(failure.toProto().toBuilder().setCode(code).build());
    }

    /** Runs the operation. Its answer, even an error, is held back until the state behind it is committed. */
    public <T> void submit(Operation<M, T> operation, Reply<T> reply) {
        Instance current = instance;
        if (current == null || !current.serving) {
            reply.fail(whyNotServing);
            return;
        }
        Held<T> held = new Held<>(current, unlessStale(reply));
        try {
            operation.run(current.machine, held);
        } catch (ApiException refused) {
            held.fail(refused);
        } catch (RuntimeException fault) {
            current.onFault(fault);
            held.fail(whyNotServing);
        }
    }

    /** Submits the operation once the transaction coordinator confirms that this partition is in the transaction. */
    public <T> void submitInTransaction(TxnProducer producer, Operation<M, T> operation, Reply<T> reply) {
        Reply<T> translated = Reply.of(reply::ok, failure -> reply.fail(asCoordinator(failure)));
        Reply<T> checked =
                Reply.of(reply::ok, failure -> leaderContext.appender().refuse(failure, COMMIT_TIMEOUT_MS, translated));
        leaderContext
                .transactions()
                .admit(
                        producer,
                        COMMIT_TIMEOUT_MS,
                        Reply.of(confirmed -> submit(operation, checked), translated::fail));
    }

    /** Runs a task on the state machine, unless that is loading or has stopped. */
    public void tell(Consumer<M> task) {
        Instance current = instance;
        if (current != null && current.serving) {
            current.guarded(() -> task.accept(current.machine));
        }
    }

    @Override
    public void onAppended(BatchView batch) {
        Instance current = instance;
        if (current != null && current.serving) {
            current.guarded(() -> CoordinatorLoader.apply(batch, current.machine));
        }
    }

    @Override
    public void onResignation(ApiException notLeader) {
        resigned = true;
        end(asCoordinator(notLeader));
    }

    /** Fails the reply if this leader may be deposed, which an answer that needs no write would not find out. */
    private <T> Reply<T> unlessStale(Reply<T> reply) {
        return Reply.of(
                result -> {
                    if (leaderContext.reader().mayBeStale()) {
                        reply.fail(stale());
                    } else {
                        reply.ok(result);
                    }
                },
                failure -> reply.fail(leaderContext.reader().mayBeStale() ? stale() : failure));
    }

    private ApiException stale() {
        return new ApiException(
                        ErrorCode.NOT_COORDINATOR,
                        "%s has lost its followers, and may have another leader. Ask for the coordinator again."
                                .formatted(leaderContext.replica()))
                .withOutcomeUnknown();
    }

    private void load() {
        if (!resigned) {
            Instance next = new Instance();
            instance = next;
            next.guarded(new CoordinatorLoader(leaderContext, next.machine, next, next::serve)::proceed);
        }
    }

    /**
     * Resigns after a failed replay, which would most likely fail again here: another broker has its own copy of the
     * log, and may run another release. If this leader cannot resign, it loads again.
     */
    private void resignOrLoad() {
        if (!resigned && !leaderContext.resign().getAsBoolean()) {
            load();
        }
    }

    private void end(ApiException reason) {
        Instance ending = instance;
        instance = null;
        whyNotServing = reason;
        if (ending != null) {
            ending.serving = false;
            // It stops in a task of its own, because it may be in the middle of the append that ended it.
            leaderContext.replica().loop().execute(() -> ending.machine.stop(reason));
        }
    }

    /** One instance of the state machine, from its loading until it stops. */
    private final class Instance implements CoordinatorLog {
        final M machine;
        boolean serving;

        Instance() {
            this.machine = factory.apply(this);
        }

        void serve() {
            serving = true;
            machine.start();
        }

        @Override
        public void append(List<CoordinatorRecord> changes) {
            append(changes, records -> records.build(Compression.NONE));
        }

        @Override
        public void appendInTransaction(TxnProducer producer, List<CoordinatorRecord> changes) {
            append(changes, records -> leaderContext.transactions().nextBatch(producer, records));
        }

        private void append(List<CoordinatorRecord> changes, Function<BatchBuilder, ByteBuffer> finish) {
            checkServing();
            if (changes.isEmpty()) {
                return;
            }
            BatchBuilder builder = new BatchBuilder(256);
            long nowMs = nowMs();
            changes.forEach(change -> builder.append(nowMs, change.key(), change.value(), List.of()));
            ByteBuffer batch = finish.apply(builder);
            int limit = leaderContext.replica().config().maxMessageBytes();
            if (batch.remaining() > limit) {
                throw new ApiException(
                        ErrorCode.BATCH_TOO_LARGE,
                        "The change takes %d bytes, but %s allows %d in a batch. Nothing was stored."
                                .formatted(batch.remaining(), leaderContext.replica(), limit));
            }
            try {
                leaderContext.appender().store(batch, Acks.ALL);
            } catch (ApiException refused) {
                throw asCoordinator(refused);
            }
            if (!serving) {
                throw whyNotServing.withOutcomeUnknown();
            }
        }

        @Override
        public void requireFlush() {
            if (serving) {
                leaderContext.appender().requireFlush();
            }
        }

        @Override
        public <T> void afterCommit(T result, Reply<T> reply) {
            if (!serving) {
                reply.fail(whyNotServing.withOutcomeUnknown());
                return;
            }
            leaderContext.appender().afterCommit(result, COMMIT_TIMEOUT_MS, fromPartition(reply));
        }

        @Override
        public <T> void afterLeadershipCheck(T result, Reply<T> reply) {
            if (serving) {
                leaderContext.leadershipCheck().callOrAskStore(result, COMMIT_TIMEOUT_MS, fromPartition(reply));
            } else {
                reply.fail(whyNotServing);
            }
        }

        @Override
        public boolean predatesUncleanElection(long offset) {
            return leaderContext.reader().predatesUncleanElection(offset);
        }

        @Override
        public int epoch() {
            return leaderContext.leaderEpoch();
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
            leaderContext.replica().loop().execute(() -> whileAlive(task));
        }

        @Override
        public boolean inLoop() {
            return leaderContext.replica().loop().inLoop();
        }

        @Override
        public Timer schedule(long delayMs, Runnable task) {
            return leaderContext.replica().loop().schedule(delayMs, () -> whileAlive(task));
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
            if (instance == this) {
                guarded(task);
            }
        }

        /** Runs a task, and takes even an {@link ApiException} as a fault: the state machine has left some work undone. */
        void guarded(Runnable task) {
            try {
                task.run();
            } catch (RuntimeException fault) {
                onFault(fault);
            }
        }

        void onFault(RuntimeException fault) {
            LOG.error("The coordinator of {} failed: {}", leaderContext.replica(), fault.getMessage(), fault);
            if (instance != this) {
                return;
            }
            boolean hadLoaded = serving;
            end(new ApiException(
                    ErrorCode.UNAVAILABLE,
                    "The coordinator of %s failed: %s".formatted(leaderContext.replica(), fault.getMessage())));
            if (hadLoaded) {
                leaderContext.replica().loop().schedule(REBUILD_AFTER_MS, CoordinatorRuntime.this::load);
            } else {
                leaderContext.replica().loop().schedule(retryMs, CoordinatorRuntime.this::resignOrLoad);
                retryMs = Math.min(2 * retryMs, MAX_RETRY_MS);
            }
        }
    }

    private static final class Held<T> implements Reply<T> {
        private final CoordinatorLog coordinatorLog;
        private final Reply<T> reply;
        private boolean answered;

        Held(CoordinatorLog coordinatorLog, Reply<T> reply) {
            this.coordinatorLog = coordinatorLog;
            this.reply = reply;
        }

        @Override
        public void ok(T result) {
            if (isFirstAnswer()) {
                coordinatorLog.afterCommit(result, reply);
            }
        }

        @Override
        public void fail(ApiException failure) {
            if (isFirstAnswer()) {
                coordinatorLog.afterCommit(failure, Reply.of(reply::fail, reply::fail));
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
