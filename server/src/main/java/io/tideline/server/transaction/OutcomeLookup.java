package io.tideline.server.transaction;

import io.tideline.coordinator.transaction.DecisionEvidence;
import io.tideline.coordinator.transaction.MarkerEvidence;
import io.tideline.coordinator.transaction.OpenTransaction;
import io.tideline.coordinator.transaction.OutcomeEvidence;
import io.tideline.coordinator.transaction.TailScan;
import io.tideline.coordinator.transaction.TransactionCoordinator;
import io.tideline.internal.FindOutcomesRequest;
import io.tideline.internal.FindOutcomesResponse;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.leader.Leader;
import io.tideline.replication.manager.Replica;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.topic.InternalTopic;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The search that serves one FindOutcomes request, from the logs that this broker leads. It reads one log at a time,
 * and only those that know one of the producers.
 */
final class OutcomeLookup {
    private final PartitionRouter partitions;
    private final CoordinatorRouter<TransactionCoordinator> coordinators;
    private final Executor loop;
    private final List<OpenTransaction> asked;
    private final Iterator<FindOutcomesRequest.Log> logs;
    private final Consumer<FindOutcomesResponse> answer;
    private final FindOutcomesResponse.Builder response = FindOutcomesResponse.newBuilder();

    OutcomeLookup(
            PartitionRouter partitions,
            CoordinatorRouter<TransactionCoordinator> coordinators,
            Executor loop,
            FindOutcomesRequest request,
            Consumer<FindOutcomesResponse> answer) {
        this.partitions = partitions;
        this.coordinators = coordinators;
        this.loop = loop;
        this.asked =
                request.getTransactionsList().stream().map(OpenTransaction::of).toList();
        this.logs = request.getLogsList().iterator();
        this.answer = answer;
    }

    void proceed() {
        loop.execute(() -> {
            if (logs.hasNext()) {
                FindOutcomesRequest.Log log = logs.next();
                search(new PartitionName(log.getTopic(), log.getPartition()));
            } else {
                answer.accept(response.build());
            }
        });
    }

    private void search(PartitionName name) {
        Reply<OutcomeEvidence> reply = Reply.of(this::onEvidence, this::onUnreadable);
        if (name.topic().equals(InternalTopic.TRANSACTIONS.topicName())) {
            coordinators.<Set<Long>>submitTo(
                    name.partition(),
                    (coordinator, known) -> known.ok(coordinator.producerIds()),
                    Reply.of(known -> searchDecisions(name, known, reply), reply::fail));
        } else {
            partitions.withLeader(
                    name,
                    reply,
                    leader -> scan(name, leader, open -> hasMovedOn(open, leader), MarkerEvidence::new, reply));
        }
    }

    private void searchDecisions(PartitionName name, Set<Long> producerIds, Reply<OutcomeEvidence> reply) {
        partitions.withLeader(name, reply, leader -> {
            int uncleanEpoch = partitions.replica(name).state().uncleanEpoch().orElse(-1);
            scan(
                    name,
                    leader,
                    open -> producerIds.contains(open.producer().producerId()),
                    sought -> new DecisionEvidence(sought, uncleanEpoch),
                    reply);
        });
    }

    private static boolean hasMovedOn(OpenTransaction open, Leader leader) {
        return leader.transactions()
                .producer(open.producer().producerId())
                .filter(known -> known.epoch() > open.producer().epoch())
                .isPresent();
    }

    private void scan(
            PartitionName name,
            Leader leader,
            Predicate<OpenTransaction> mayShow,
            Function<List<OpenTransaction>, OutcomeEvidence> evidence,
            Reply<OutcomeEvidence> reply) {
        List<OpenTransaction> sought = asked.stream().filter(mayShow).toList();
        if (sought.isEmpty()) {
            proceed();
        } else {
            Replica replica = partitions.replica(name);
            new TailScan(leader.reads(), replica.loop(), () -> evidence.apply(sought), reply).start();
        }
    }

    private void onEvidence(OutcomeEvidence evidence) {
        for (int position = 0; position < asked.size(); position++) {
            switch (evidence.outcomeOf(asked.get(position))) {
                case COMMITTED -> response.addCommitted(position);
                case ABORTED -> response.addAborted(position);
                case UNKNOWN -> {}
            }
        }
        proceed();
    }

    private void onUnreadable(ApiException failure) {
        response.setError(failure.toProto());
        proceed();
    }
}
