package io.tideline.client.internal.cluster;

import io.grpc.MethodDescriptor;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FindCoordinatorRequest;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.TopicMetadata;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The client of one group's or transactional id's coordinator, which is the leader of the key's partition. Any thread
 * may call it, and its futures complete on the event loop. Calls that overlap may take effect in any order.
 */
public final class CoordinatorClient implements AutoCloseable {
    private final ClusterConnection cluster;
    private final FindCoordinatorRequest key;
    private final String name;
    private final Wakeup wakeup;
    private final LeaderTracker leaders;
    private final StallLog stallLog = new StallLog();
    private final Set<Call<?, ?>> calls = new LinkedHashSet<>();
    private @Nullable PartitionName partition;
    private boolean finding;

    private CoordinatorClient(ClusterConnection cluster, FindCoordinatorRequest.Builder key, String subject) {
        this.cluster = cluster;
        this.key = key.build();
        this.name = "the coordinator of " + subject;
        this.wakeup = new Wakeup(cluster, this::runPass);
        this.leaders = new LeaderTracker(cluster, new MetadataListener());
    }

    public static CoordinatorClient ofGroup(ClusterConnection cluster, String group) {
        return new CoordinatorClient(
                cluster, FindCoordinatorRequest.newBuilder().setGroup(group), "group '" + group + "'");
    }

    public static CoordinatorClient ofTransactionalId(ClusterConnection cluster, String id) {
        return new CoordinatorClient(
                cluster, FindCoordinatorRequest.newBuilder().setTransactionalId(id), "transactional id '" + id + "'");
    }

    /**
     * Repeats a request until it succeeds, cannot succeed, is cancelled, or {@code default.api.timeout.ms} is up. The
     * {@link ApiException} that it then ends with has an unknown outcome if any attempt had.
     *
     * @param errorOf the response's {@code getError}
     */
    public <Q, R> CompletableFuture<R> call(
            MethodDescriptor<Q, R> method, Q request, Function<R, io.tideline.v1.Error> errorOf) {
        return call(method, () -> request, errorOf, Duration.ZERO);
    }

    /**
     * As the other {@code call}, for a request that is rebuilt for each attempt, or that is a long poll.
     *
     * @param request called on the event loop for each attempt. An {@link ApiException} from it ends the call
     * @param hold how long a healthy coordinator may delay its response
     */
    public <Q, R> CompletableFuture<R> call(
            MethodDescriptor<Q, R> method,
            Supplier<Q> request,
            Function<R, io.tideline.v1.Error> errorOf,
            Duration hold) {
        var call = new Call<>(method, request, errorOf, hold);
        cluster.post(() -> {
            calls.add(call);
            runPass();
        });
        call.answer.whenComplete((response, error) -> cluster.post(call::abandonAttempt));
        return call.answer;
    }

    /** The brokers that lead an internal topic. Until its first use there is no such topic, and so there are none. */
    public static Set<Integer> allOf(String internalTopic, ClusterConnection cluster, Retry retry)
            throws InterruptedException {
        var request = GetMetadataRequest.newBuilder().addTopics(internalTopic).build();
        TopicMetadata topic = retry.await(cluster.metadata(request)).getTopics(0);
        ClientErrors.check(
                topic.hasError() && topic.getError().getCode() != ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                topic.getError());
        return IntStream.range(0, topic.getPartitionsCount())
                .mapToObj(partition -> MetadataLookups.leaderOf(topic, partition))
                .collect(Collectors.toSet());
    }

    /** Blocks for a call, which has its own deadline, and throws what it failed with. */
    public static <R> R await(CompletableFuture<R> answer) throws InterruptedException {
        try {
            return answer.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }

    private void runPass() {
        calls.removeIf(call -> call.answer.isDone());
        long now = System.nanoTime();
        for (Call<?, ?> call : List.copyOf(calls)) {
            call.advance(now);
        }
    }

    private void find() {
        if (finding) {
            return;
        }
        finding = true;
        cluster.findCoordinator(key)
                .whenComplete((found, error) -> cluster.post(() -> {
                    finding = false;
                    if (error == null) {
                        partition = found;
                    } else {
                        List.copyOf(calls).forEach(call -> call.onFailed(ClientErrors.from(error)));
                    }
                    runPass();
                }));
    }

    /** Calls that are still under way end with the client, or at their deadline. */
    @Override
    public void close() {
        cluster.post(leaders::close);
    }

    private final class MetadataListener implements LeaderTracker.Listener {
        @Override
        public void onRefreshed() {
            wakeup.wake();
        }

        @Override
        public void onTopicFailed(String topic, ApiException failure) {
            // The next FindCoordinator recreates the internal topic if it is gone, or reports a fatal error.
            partition = null;
        }
    }

    private final class Call<Q, R> {
        final MethodDescriptor<Q, R> method;
        final Supplier<Q> request;
        final Function<R, io.tideline.v1.Error> errorOf;
        final Duration hold;
        final CompletableFuture<R> answer = cluster.network().newAnswer();
        final Backoff backoff = new Backoff();
        final long startedAt = System.nanoTime();

        /** Numbers the attempts. Only the last one's response counts, though an abandoned one may still complete. */
        int attempts;

        @Nullable
        CompletableFuture<R> unanswered;

        @Nullable
        Integer lastAsked;

        /** When to try again, or, during an attempt, when to ask whether its broker still leads. */
        long dueAt = startedAt;

        ApiException lastError = new ApiException(ErrorCode.UNAVAILABLE, "No answer from " + name + ".");
        boolean mayHaveChanged;

        Call(
                MethodDescriptor<Q, R> method,
                Supplier<Q> request,
                Function<R, io.tideline.v1.Error> errorOf,
                Duration hold) {
            this.method = method;
            this.request = request;
            this.errorOf = errorOf;
            this.hold = hold;
        }

        void advance(long now) {
            Duration timeout = cluster.settings().apiTimeout();
            long deadline = startedAt + timeout.plus(hold).toNanos();
            if (now - deadline >= 0) {
                fail(ClientErrors.timedOut("default.api.timeout.ms", timeout, lastError));
                return;
            }
            wakeup.setFor(deadline);
            Integer leader = partition == null ? null : leaders.table().leaderOf(partition);
            if (leader != null && !leader.equals(lastAsked)) {
                send(leader, now);
            } else if (now - dueAt < 0) {
                wakeup.setFor(dueAt);
            } else if (partition == null) {
                find();
            } else if (unanswered == null && leader != null) {
                send(leader, now);
            } else {
                if (leader == null) {
                    lastError = leaders.whyNoLeader(partition);
                }
                stallLog.stalled(name, lastError, startedAt + hold.toNanos(), now);
                leaders.refresh(partition.topic());
            }
        }

        void send(int leader, long now) {
            if (answer.isDone()) {
                return;
            }
            Q message;
            try {
                message = request.get();
            } catch (ApiException withdrawn) {
                fail(withdrawn);
                return;
            }
            mayHaveChanged |= unanswered != null;
            abandonAttempt();
            int attempt = ++attempts;
            lastAsked = leader;
            dueAt = now + hold.toNanos() + BrokerStream.SILENCE_NANOS;
            wakeup.setFor(dueAt);
            CompletableFuture<R> sent = cluster.call(
                    leader, method, message, cluster.settings().requestTimeout().plus(hold));

            unanswered = sent;
            sent.whenComplete((response, error) -> cluster.post(() -> {
                if (attempt == attempts) {
                    unanswered = null;
                    onEnded(response, error);
                    runPass();
                }
            }));
        }

        /** Cancels the attempt in flight, so that a request which has not left yet cannot arrive after later ones. */
        void abandonAttempt() {
            if (unanswered != null) {
                attempts++;
                unanswered.cancel(false);
                unanswered = null;
            }
        }

        void onEnded(R response, @Nullable Throwable error) {
            if (error == null && errorOf.apply(response).getCode() == ErrorCode.ERROR_CODE_UNSPECIFIED) {
                answer.complete(response);
                return;
            }
            ApiException failure = error == null ? new ApiException(errorOf.apply(response)) : ClientErrors.from(error);
            mayHaveChanged |= failure.isOutcomeUnknown();
            if (partition != null && (error != null || failure.code() == ErrorCode.NOT_COORDINATOR)) {
                leaders.onRefusal(partition, failure);
            }
            onFailed(failure);
        }

        void onFailed(ApiException failure) {
            if (!ClientErrors.isRetriable(failure)) {
                fail(failure);
                return;
            }
            cluster.fatalError().ifPresent(this::fail);
            long now = System.nanoTime();
            lastError = failure;
            dueAt = now + backoff.nextNanos();
            stallLog.stalled(name, failure, startedAt + hold.toNanos(), now);
        }

        void fail(ApiException failure) {
            answer.completeExceptionally(ClientErrors.withOutcome(failure, mayHaveChanged || unanswered != null));
        }
    }
}
