package io.tideline.coordinator.transaction;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.FindOutcomesRequest;
import io.tideline.internal.FindOutcomesResponse;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.state.FeatureLevel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A search of every partition, through its leader, for {@link OutcomeEvidence} of how transactions ended. One round runs at a
 * time, with the queries that were waiting. A caller has one query at most per transaction, which bounds the queue.
 */
public final class OutcomeSearch implements OutcomeResolver {
    private static final Logger LOG = LoggerFactory.getLogger(OutcomeSearch.class);
    private static final int MAX_PER_ROUND = 10_000;
    private static final long RETRY_MS = 5_000;

    /** An unreadable partition may hold the only commit marker, but must not block other partitions for ever. */
    private static final int MAX_ROUNDS = 60;

    private record Question(OpenTransaction transaction, Consumer<Outcome> answer, int round) {}

    private final int brokerId;
    private final TransactionNetwork network;
    private final Loop loop;
    private final Counter unknown;
    private final CoalescedTask startRound;
    private final Queue<Question> waiting = new ArrayDeque<>();
    private boolean busy;
    private volatile @Nullable MetadataImage view;

    public OutcomeSearch(int brokerId, TransactionNetwork network, Loop loop, MeterRegistry meters) {
        this.brokerId = brokerId;
        this.network = network;
        this.loop = loop;
        this.unknown = Counter.builder("tideline.transactions.outcome.unknown")
                .description("Transactions that were ended after a loss of data, with no record of how they had ended")
                .register(meters);
        this.startRound = new CoalescedTask(loop, this::startRound);
    }

    /** Takes new metadata. Call it before that metadata makes this broker a leader. */
    public void onView(MetadataImage next) {
        view = next;
    }

    @Override
    public void find(OpenTransaction transaction, Consumer<Outcome> answer) {
        loop.execute(() -> {
            if (Objects.requireNonNull(view).level().isAtLeast(FeatureLevel.V2)) {
                waiting.add(new Question(transaction, answer, 1));
                startRound.request();
            } else {
                answer.accept(Outcome.UNKNOWN);
            }
        });
    }

    @Override
    public void countUnknown() {
        unknown.increment();
    }

    private void startRound() {
        if (busy || waiting.isEmpty()) {
            return;
        }
        busy = true;
        List<Question> queries = new ArrayList<>();
        while (!waiting.isEmpty() && queries.size() < MAX_PER_ROUND) {
            queries.add(waiting.remove());
        }
        new Round(queries).ask(Objects.requireNonNull(view));
    }

    private final class Round {
        private final List<Question> queries;
        private final Set<Integer> committed = new HashSet<>();
        private final Set<Integer> aborted = new HashSet<>();
        private boolean complete = true;
        private int pendingResponses;

        Round(List<Question> queries) {
            this.queries = queries;
        }

        void ask(MetadataImage current) {
            Map<Integer, LeaderRoute> routes = new LinkedHashMap<>();
            Map<Integer, FindOutcomesRequest.Builder> requests = new LinkedHashMap<>();
            for (TopicImage topic : current.topics().values()) {
                for (int index = 0; index < topic.partitions().size(); index++) {
                    Optional<LeaderRoute> route =
                            LeaderRoute.to(topic.partitions().get(index), brokerId, current);
                    if (route.isEmpty()) {
                        complete = false;
                        continue;
                    }
                    routes.putIfAbsent(route.get().leader(), route.get());
                    requests.computeIfAbsent(route.get().leader(), leader -> FindOutcomesRequest.newBuilder())
                            .addLogsBuilder()
                            .setTopic(topic.name())
                            .setPartition(index);
                }
            }
            pendingResponses = routes.size();
            routes.forEach((leader, route) -> send(Objects.requireNonNull(requests.get(leader)), route, current));
            if (routes.isEmpty()) {
                conclude();
            }
        }

        private void send(FindOutcomesRequest.Builder request, LeaderRoute route, MetadataImage current) {
            queries.forEach(query -> request.addTransactions(query.transaction.toProto()));
            network.findOutcomes(
                    route.nextHop(current),
                    request.setEnvelope(route.envelope(current)).build(),
                    Reply.of(
                            response -> loop.execute(() -> onResponse(response)),
                            failure -> loop.execute(() -> onResponse(FindOutcomesResponse.newBuilder()
                                    .setError(failure.toProto())
                                    .build()))));
        }

        private void onResponse(FindOutcomesResponse response) {
            committed.addAll(response.getCommittedList());
            aborted.addAll(response.getAbortedList());
            if (response.hasError()) {
                complete = false;
                LOG.debug(
                        "The search for outcomes missed a log: {}", new ApiException(response.getError()).getMessage());
            }
            if (--pendingResponses == 0) {
                conclude();
            }
        }

        private void conclude() {
            for (int position = 0; position < queries.size(); position++) {
                Question query = queries.get(position);
                if (committed.contains(position)) {
                    query.answer.accept(Outcome.COMMITTED);
                } else if (aborted.contains(position)) {
                    query.answer.accept(Outcome.ABORTED);
                } else if (complete || query.round == MAX_ROUNDS) {
                    query.answer.accept(Outcome.UNKNOWN);
                } else {
                    waiting.add(new Question(query.transaction, query.answer, query.round + 1));
                }
            }
            loop.schedule(complete ? 0 : RETRY_MS, () -> {
                busy = false;
                startRound();
            });
        }
    }
}
