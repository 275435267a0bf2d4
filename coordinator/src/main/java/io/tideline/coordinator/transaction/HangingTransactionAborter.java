package io.tideline.coordinator.transaction;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.transaction.OutcomeResolver.Outcome;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.leader.Leader;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.v1.ErrorCode;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A periodic sweep that ends the hanging transactions (KIP-664) on this broker's partitions: those that no coordinator
 * will end. An unclean election leaves them when it loses a marker or the end of the transaction log, and each would
 * hold back the last stable offset for ever. A hanging transaction gets the outcome that other logs show. If none shows
 * one, it is aborted with a warning.
 *
 * <p>A coordinator lists a partition from before the transaction's first write there until its marker is committed. So
 * a transaction hangs if it is open both before and after every coordinator has said that it does not list it. A
 * partition does not know transactional ids, and therefore has to ask every coordinator.
 */
public final class HangingTransactionAborter {
    private static final Logger LOG = LoggerFactory.getLogger(HangingTransactionAborter.class);

    public static final long INTERVAL_MS = 60_000;

    /** Without a sign of data loss, only a transaction that has had no write for this long is checked. */
    public static final long QUIET_MS = 300_000;

    /** After a sign of data loss, every open transaction is checked, at pauses that double from this one. */
    private static final long FIRST_PAUSE_MS = 250;

    /** The most transactions that one round checks. The rest wait for a later round. */
    private static final int MAX_SUSPECTS = 10_000;

    /** Nobody waits for the sweep, and its next round takes up whatever has failed. */
    private static final Reply<Outcome> DEFERRING = Reply.of(ended -> {}, HangingTransactionAborter::logDeferred);

    private static final long OPERATOR_TIMEOUT_MS = 10_000;

    /** The access to the partitions that this broker leads. */
    public interface Leaders {
        /** Runs an action on the partition's loop. The reply fails if this broker does not lead, or the action throws. */
        void changeLog(PartitionName name, Reply<?> reply, Consumer<Leader> action);
    }

    private record Candidate(PartitionName partition, ActiveProducer producer) {
        OpenTransaction transaction() {
            return new OpenTransaction(new ProducerEpoch(producer.producerId(), producer.epoch()), partition);
        }
    }

    /** What the coordinators know of a hanging transaction's producer epoch. */
    private enum EpochState {
        /** The epoch is in use, so its producer may still be writing the transaction, and may yet commit it. */
        CURRENT,
        PASSED,
        /** No coordinator knows of the epoch, so one may give it out again. */
        LOST;

        /** The states by position in the request, without those that are {@link #LOST}. */
        static Map<Integer, EpochState> known(FindOwedResponse answers) {
            Map<Integer, EpochState> states = new HashMap<>();
            answers.getPassedList().forEach(position -> states.put(position, PASSED));
            answers.getCurrentList().forEach(position -> states.put(position, CURRENT));
            return states;
        }
    }

    private final int brokerId;
    private final String transactionLog;
    private final Leaders leaders;
    private final TransactionNetwork network;
    private final OutcomeResolver outcomes;
    private final InstantSource clock;
    private final Loop loop;
    private final CoalescedTask lookForElections;
    private final List<Candidate> suspects = new ArrayList<>();
    private final Set<OpenTransaction> searching = new HashSet<>();
    private Loop.@Nullable Timer nextRound;
    private long pauseMs = INTERVAL_MS;

    /** A sum over the unclean leader epochs of all partitions, which changes with each unclean election. */
    private long uncleanDigest;

    private volatile @Nullable MetadataImage view;

    public HangingTransactionAborter(
            int brokerId,
            String transactionLog,
            Leaders leaders,
            TransactionNetwork network,
            OutcomeResolver outcomes,
            InstantSource clock,
            Loop loop) {
        this.brokerId = brokerId;
        this.transactionLog = transactionLog;
        this.leaders = leaders;
        this.network = network;
        this.outcomes = outcomes;
        this.clock = clock;
        this.loop = loop;
        // The check is delayed, to keep a walk over all partitions out of a failover.
        this.lookForElections = new CoalescedTask(task -> loop.schedule(FIRST_PAUSE_MS, task), this::lookForElections);
    }

    public void onView(MetadataImage next) {
        view = next;
        if (mayHaveTransactions(next)) {
            lookForElections.request();
        }
    }

    /** A mirror brings transactions to a cluster that has never had a coordinator. */
    private boolean mayHaveTransactions(MetadataImage current) {
        return current.topics().containsKey(transactionLog)
                || current.topics().values().stream()
                        .anyMatch(topic -> topic.mirror().isPresent());
    }

    /**
     * Runs {@code store} to append a coordinator's marker, unless it would end the wrong transaction: a marker ends
     * whatever its producer has open. Call it on the partition's loop.
     *
     * @throws ApiException if a transaction of an earlier epoch hangs there, which must first get its own outcome
     */
    public void admitMarker(PartitionName name, Leader leader, TransactionEnd end, Runnable store) {
        ActiveProducer producer =
                leader.transactions().producer(end.producerId()).orElse(null);
        if (producer == null || producer.transactionStart().isEmpty()) {
            store.run();
            return;
        }
        long start = producer.transactionStart().getAsLong();
        int writerEpoch = end.producerEpoch() - (end.bumpsEpoch() ? 1 : 0);
        if (producer.epoch() < writerEpoch && canFindOutcomes()) {
            loop.execute(this::sweepSoon);
            throw new ApiException(
                    ErrorCode.CONCURRENT_TRANSACTIONS,
                    "%s has lost the marker of the transaction at offset %d, and is looking for its outcome. Retry."
                            .formatted(name, start));
        }
        if (appends(leader, store) && !end.bumpsEpoch() && leader.reads().predatesUncleanElection(start)) {
            outcomes.countUnknown();
            LOG.warn(
                    "{} what producer {} has had open on {} since offset {}. It keeps one epoch for many transactions, so if"
                            + " the unclean election lost a marker, this ends two as one. Check its records from there on",
                    end.commit() ? "Committing" : "Aborting",
                    end.producerId(),
                    name,
                    start);
        }
    }

    /**
     * Aborts what a producer has open on one partition, at an operator's request. If a coordinator has the transaction,
     * that aborts it on all its partitions. If it hangs, it ends as in the sweep, without waiting for one.
     *
     * @param reply fails with {@code INVALID_TRANSACTION_STATE} if the transaction has committed, or still may
     */
    public void abort(PartitionName name, TransactionEnd abort, Reply<TransactionEnd> reply) {
        leaders.changeLog(name, reply, leader -> {
            leader.appender().checkWritable();
            Optional<ActiveProducer> open = leader.transactions().openTransactionFor(abort);
            if (open.isEmpty()) {
                leader.appender().afterCommit(abort, OPERATOR_TIMEOUT_MS, reply);
                return;
            }
            Reply<Outcome> ended = Reply.of(
                    outcome -> {
                        if (outcome == Outcome.COMMITTED) {
                            reply.fail(notAborted("Another log shows that it committed, so it is committed here too"));
                        } else {
                            reply.ok(abort);
                        }
                    },
                    reply::fail);
            loop.execute(() -> abortAtCoordinator(new Candidate(name, open.get()), ended));
        });
    }

    private void abortAtCoordinator(Candidate open, Reply<Outcome> reply) {
        MetadataImage current = Objects.requireNonNull(view);
        if (!canFindOutcomes()) {
            reply.fail(notAborted("That needs every broker upgraded"));
            return;
        }
        Reply<FindOwedResponse> answered = Reply.of(
                answers -> {
                    if (answers.getOwedCount() > 0) {
                        reply.ok(Outcome.ABORTED);
                    } else {
                        findOutcome(open, EpochState.known(answers).getOrDefault(0, EpochState.LOST), reply);
                    }
                },
                failure -> reply.fail(
                        failure.code() == ErrorCode.INVALID_TRANSACTION_STATE
                                ? failure
                                : new ApiException(
                                        ErrorCode.UNAVAILABLE,
                                        "Not every coordinator could be asked. " + failure.getMessage())));
        var request = FindOwedRequest.newBuilder()
                .addMarkers(open.transaction().toProto())
                .setAbort(true);
        new OwedMarkersQuery(loop, answered).ask(request, transactionLog, current, brokerId, network);
    }

    private static ApiException notAborted(String reason) {
        return new ApiException(
                ErrorCode.INVALID_TRANSACTION_STATE, "The transaction was not aborted. " + reason + ".");
    }

    /** A broker below level 2 cannot tell a producer's transactions apart in its answer, nor search its logs. */
    private boolean canFindOutcomes() {
        return Objects.requireNonNull(view).level().isAtLeast(FeatureLevel.V2);
    }

    private void lookForElections() {
        long digest = 0;
        for (TopicImage topic : Objects.requireNonNull(view).topics().values()) {
            for (PartitionState state : topic.partitions()) {
                digest += state.uncleanEpoch().orElse(-1) + 1;
            }
        }
        if (digest != uncleanDigest && canFindOutcomes()) {
            uncleanDigest = digest;
            sweepSoon();
        } else if (nextRound == null) {
            sweepAfter(INTERVAL_MS);
        }
    }

    private void sweepSoon() {
        if (pauseMs > FIRST_PAUSE_MS) {
            sweepAfter(FIRST_PAUSE_MS);
        }
    }

    private void sweepAfter(long delayMs) {
        if (nextRound != null) {
            nextRound.cancel();
        }
        pauseMs = delayMs;
        nextRound = loop.schedule(delayMs, this::sweep);
    }

    /** Asks the coordinators about the transactions that the last round found open, and collects the next ones. */
    private void sweep() {
        boolean quietOnly = pauseMs == INTERVAL_MS;
        sweepAfter(Math.min(2 * pauseMs, INTERVAL_MS));
        MetadataImage current = Objects.requireNonNull(view);
        if (!mayHaveTransactions(current)) {
            return;
        }
        if (!suspects.isEmpty()) {
            askCoordinators(List.copyOf(suspects), current);
            suspects.clear();
        }
        for (TopicImage topic : current.topics().values()) {
            for (int index = 0; index < topic.partitions().size(); index++) {
                if (topic.partitions().get(index).leader().equals(OptionalInt.of(brokerId))) {
                    PartitionName name = topic.partitionName(index);
                    leaders.changeLog(name, DEFERRING, leader -> inspect(name, leader, quietOnly));
                }
            }
        }
    }

    /** Collects a partition's open transactions for the next round. Runs on the partition's loop. */
    private void inspect(PartitionName name, Leader leader, boolean quietOnly) {
        // The transactions in a mirror's copy belong to the source's coordinators.
        if (!leader.appender().isWritable()
                || leader.reads().lastStableOffset() >= leader.reads().highWatermark()) {
            return;
        }
        List<Candidate> open = leader.transactions().producers().stream()
                .filter(producer -> producer.transactionStart().isPresent() && (!quietOnly || isQuiet(producer)))
                .map(producer -> new Candidate(name, producer))
                .toList();
        loop.execute(() -> suspects.addAll(open.subList(0, Math.min(open.size(), MAX_SUSPECTS - suspects.size()))));
    }

    private boolean isQuiet(ActiveProducer producer) {
        return producer.lastSeenMs() <= clock.millis() - QUIET_MS;
    }

    private void askCoordinators(List<Candidate> candidates, MetadataImage current) {
        boolean byEpoch = canFindOutcomes();
        var request = FindOwedRequest.newBuilder();
        for (Candidate candidate : candidates) {
            FindOwedRequest.Marker.Builder marker = candidate.transaction().toProto();
            request.addMarkers(byEpoch ? marker : marker.clearProducerEpoch());
        }
        Reply<FindOwedResponse> answered = Reply.of(
                answers -> {
                    Set<Integer> owed = Set.copyOf(answers.getOwedList());
                    Map<Integer, EpochState> known = EpochState.known(answers);
                    for (int position = 0; position < candidates.size(); position++) {
                        if (!owed.contains(position)) {
                            EpochState epoch =
                                    byEpoch ? known.getOrDefault(position, EpochState.LOST) : EpochState.CURRENT;
                            findOutcome(candidates.get(position), epoch, DEFERRING);
                        }
                    }
                },
                HangingTransactionAborter::logDeferred);
        new OwedMarkersQuery(loop, answered).ask(request, transactionLog, current, brokerId, network);
    }

    /** Acts only if the producer has not written since: a later write may belong to a new, verified transaction. */
    private void ifUnchanged(Candidate candidate, Reply<?> reply, Consumer<Leader> action) {
        leaders.changeLog(candidate.partition, reply, leader -> {
            if (!leader.transactions()
                    .producer(candidate.producer.producerId())
                    .equals(Optional.of(candidate.producer))) {
                throw notAborted("It has ended or gone on in the meantime");
            }
            action.accept(leader);
        });
    }

    private void findOutcome(Candidate hanging, EpochState epoch, Reply<Outcome> reply) {
        // Most of these transactions have simply ended since, and need no search.
        ifUnchanged(hanging, reply, leader -> loop.execute(() -> search(hanging, epoch, reply)));
    }

    private void search(Candidate hanging, EpochState epoch, Reply<Outcome> reply) {
        OpenTransaction transaction = hanging.transaction();
        if (searching.size() >= MAX_SUSPECTS || !searching.add(transaction)) {
            reply.fail(new ApiException(ErrorCode.UNAVAILABLE, "The logs are already being searched. Retry."));
            return;
        }
        outcomes.find(transaction, outcome -> {
            loop.execute(() -> searching.remove(transaction));
            ifUnchanged(hanging, reply, leader -> end(hanging, epoch, outcome, leader, reply));
        });
    }

    /** Appends the marker that ends a hanging transaction. Runs on the partition's loop. */
    private void end(Candidate hanging, EpochState epoch, Outcome outcome, Leader leader, Reply<Outcome> reply) {
        ActiveProducer producer = hanging.producer;
        if (outcome == Outcome.UNKNOWN && epoch == EpochState.CURRENT && !isQuiet(producer)) {
            throw notAborted("Its producer may still commit it. Fence the producer first");
        }
        // If the epoch were given out again, the new producer's first batches would be dropped as duplicates.
        boolean bump = epoch == EpochState.LOST && producer.epoch() <= ProducerEpoch.LAST;
        var marker = new TransactionEnd(
                producer.producerId(),
                (short) (producer.epoch() + (bump ? 1 : 0)),
                producer.coordinatorEpoch().orElse(0),
                outcome == Outcome.COMMITTED,
                bump);
        Reply<TransactionEnd> written = reply.from(done -> outcome);
        if (appends(leader, () -> leader.transactions().end(marker, OptionalLong.empty(), INTERVAL_MS, written))) {
            report(hanging, outcome);
        }
    }

    /** Whether {@code storeMarker} appended anything. A refused marker is retried, and must be reported only once. */
    private static boolean appends(Leader leader, Runnable storeMarker) {
        long endOffset = leader.appender().endOffset();
        storeMarker.run();
        return leader.appender().endOffset() > endOffset;
    }

    private void report(Candidate hanging, Outcome outcome) {
        if (outcome == Outcome.UNKNOWN) {
            outcomes.countUnknown();
        }
        LOG.warn(
                "No coordinator would end the transaction that producer {} had open on {} since offset {}: its marker or its"
                        + " state was lost. {}",
                hanging.producer.producerId(),
                hanging.partition,
                hanging.producer.transactionStart().orElseThrow(),
                switch (outcome) {
                    case COMMITTED -> "It is now committed, as another log shows that it was";
                    case ABORTED -> "It is now aborted, as the transaction log shows that it was";
                    case UNKNOWN ->
                        "It is now aborted, though its outcome is unknown and it may have committed on other"
                                + " partitions. Its records can still be read with read_uncommitted";
                });
    }

    private static void logDeferred(ApiException failure) {
        LOG.debug("The sweep for hanging transactions waits for its next round: {}", failure.getMessage());
    }
}
