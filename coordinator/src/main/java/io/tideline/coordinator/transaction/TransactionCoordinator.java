package io.tideline.coordinator.transaction;

import io.tideline.coordinator.shard.Entry;
import io.tideline.coordinator.shard.Journal;
import io.tideline.coordinator.shard.Machine;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.loop.Reply;
import io.tideline.v1.ErrorCode;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The transaction coordinator (KIP-98) for the transactional ids of one partition of the transaction log. A method
 * completes its reply, now or later, or throws a {@link Failure}.
 */
public final class TransactionCoordinator implements Machine {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionCoordinator.class);
    private static final int EXPIRIES_PER_TASK = 1_000;

    /** Errors that depend on the id's state, and that a producer does not simply retry. */
    private static final Set<ErrorCode> FATAL_ERRORS = EnumSet.of(
            ErrorCode.PRODUCER_FENCED,
            ErrorCode.STALE_PRODUCER_EPOCH,
            ErrorCode.UNKNOWN_TRANSACTIONAL_ID,
            ErrorCode.INVALID_TRANSACTION_STATE,
            ErrorCode.TRANSACTION_ABORTABLE);

    private final Journal journal;
    private final TransactionSettings settings;
    private final LongSupplier producerIds;
    private final WaitingRoom waiting;
    private final Ledger ledger;
    private final DecisionRecovery recovery;

    /**
     * @param producerIds allocates a producer id, or throws a {@link Failure}
     * @param needsFlush whether this state of a transaction must be fsynced before anything acts on it
     */
    public TransactionCoordinator(
            Journal journal,
            TransactionSettings settings,
            LongSupplier producerIds,
            Markers markers,
            Predicate<Transaction> needsFlush,
            Outcomes outcomes) {
        this.journal = journal;
        this.settings = settings;
        this.producerIds = producerIds;
        this.waiting = new WaitingRoom(journal);
        this.ledger = new Ledger(journal, markers, needsFlush, this::timeOut, waiting::release);
        this.recovery = new DecisionRecovery(journal, ledger, outcomes, producerIds, waiting::release);
    }

    /**
     * Handles InitProducerId: gives the id a new epoch, once its last transaction is complete.
     *
     * @param claim the caller's present epoch, if it only wants to reset its sequence numbers (KIP-360). It then fences
     *     no other producer.
     */
    public void init(String id, int timeoutMs, Optional<ProducerEpoch> claim, Reply<ProducerEpoch> reply) {
        checkTimeout(timeoutMs);
        Transaction last = ledger.find(id).orElse(null);
        if (last == null) {
            ledger.makeRoomFor(id);
            begin(id, Epochs.first(producerIds.getAsLong()), timeoutMs, reply);
            return;
        }
        Epochs epochs = last.epochs();
        boolean raisedAlready = claim.filter(epochs::follows).isPresent();
        if (claim.isPresent() && !raisedAlready && !claim.get().equals(epochs.current())) {
            throw fenced(last, claim.get(), ErrorCode.PRODUCER_FENCED);
        }
        if (last.phase().isEnding() || recovery.isSearchingFor(id)) {
            waiting.hold(id, reply, () -> init(id, timeoutMs, claim, reply));
        } else if (raisedAlready) {
            begin(id, epochs, timeoutMs, reply);
        } else {
            Epochs raised = epochs.raised(producerIds);
            Epochs next = claim.isPresent() ? raised : raised.withoutPrevious();
            if (last.phase() == Phase.OPEN) {
                recovery.abort(last, next);
                init(id, timeoutMs, claim, reply);
            } else {
                begin(id, next.afterMarkers(), timeoutMs, reply);
            }
        }
    }

    /** Handles AddPartitionsToTxn, opening a transaction if none is open. Answers with the coordinator epoch. */
    public void add(
            String id,
            ProducerEpoch producer,
            Collection<PartitionName> partitions,
            Protocol protocol,
            Reply<Integer> reply) {
        Transaction current = writableBy(id, producer);
        if (current.phase().isEnding()) {
            waiting.hold(id, reply, () -> add(id, producer, partitions, protocol, reply));
            return;
        }
        if (!current.isOpenOn(partitions)) {
            ledger.store(current.openOn(partitions, protocol, journal.nowMs()));
        } else if (protocol == Protocol.V1) {
            // V1 keeps its epoch, so a newer coordinator may have ended what looks open here, and be writing markers.
            journal.afterLeadershipCheck(journal.epoch(), reply);
            return;
        }
        reply.ok(journal.epoch());
    }

    /**
     * Verifies that the producer has added the partitions itself (KIP-890), and answers with the coordinator epoch. It
     * never waits: a write that arrives while a transaction ends is a late one, and must not slip into the next.
     */
    public void verify(String id, ProducerEpoch producer, Collection<PartitionName> partitions, Reply<Integer> reply) {
        if (!writableBy(id, producer).isOpenOn(partitions)) {
            throw new Failure(
                    ErrorCode.TRANSACTION_ABORTABLE,
                    "'%s' has no open transaction that includes %s. Nothing was stored. Abort, and begin again."
                            .formatted(id, partitions));
        }
        reply.ok(journal.epoch());
    }

    /** Handles EndTxn. Answers with the producer's next id and epoch, without waiting for the markers. */
    public void end(String id, ProducerEpoch producer, boolean commit, Protocol protocol, Reply<ProducerEpoch> reply) {
        Transaction current = knownAs(id, producer);
        Epochs epochs = current.epochs();
        Phase phase = current.phase();
        boolean isCurrent = producer.equals(epochs.current());
        if (protocol == Protocol.V2
                ? epochs.follows(producer) && phase != Phase.EMPTY
                : isCurrent && phase != Phase.OPEN) {
            checkRetry(current, commit, protocol);
            // Under V1, ending a transaction that only a newer coordinator knows of looks just like a retry.
            journal.afterLeadershipCheck(epochs.current(), reply);
        } else if (!isCurrent) {
            throw fenced(current, producer, ErrorCode.PRODUCER_FENCED);
        } else if (commit && phase != Phase.OPEN) {
            throw outOfOrder(current, true);
        } else if (phase.isEnding()) {
            waiting.hold(id, reply, () -> end(id, producer, commit, protocol, reply));
        } else {
            // Aborting an empty transaction bumps the epoch too: a first write may be in flight, and must open nothing.
            Epochs next = protocol == Protocol.V2 ? epochs.raised(producerIds) : epochs;
            ledger.store(current.decided(commit, next, journal.nowMs()));
            reply.ok(next.current());
        }
    }

    /** Aborts the id's transaction at an operator's request. Returns whether one was open. */
    public boolean abort(String id) {
        Transaction current = describe(id);
        if (current.phase() != Phase.OPEN) {
            return false;
        }
        abortWithEpochBump(current);
        LOG.info("Aborting the transaction of '{}' at an operator's request", id);
        return true;
    }

    public Transaction describe(String id) {
        return ledger.find(id)
                .orElseThrow(() -> new Failure(
                        ErrorCode.UNKNOWN_TRANSACTIONAL_ID,
                        "The transactional id '%s' was never initialised, or has expired.".formatted(id)));
    }

    public List<Transaction> list() {
        return ledger.all();
    }

    /**
     * Fails the reply with what a method threw. A fatal error waits for a leadership check, so that a deposed
     * coordinator cannot make a producer give up.
     */
    public void refuse(Failure refusal, Reply<?> reply) {
        if (FATAL_ERRORS.contains(refusal.code())) {
            journal.afterLeadershipCheck(refusal, Reply.of(reply::fail, reply::fail));
        } else {
            reply.fail(refusal);
        }
    }

    /** Answers which of these markers have yet to be committed, and for the others whether their epoch is current. */
    public void findOwed(List<FindOwedRequest.Marker> markers, Reply<FindOwedResponse> reply) {
        journal.afterLeadershipCheck(OwedMarkers.among(markers, ledger.all()), reply);
    }

    public Set<Long> producerIds() {
        return ledger.all().stream()
                .map(latest -> latest.epochs().stored().producerId())
                .collect(Collectors.toSet());
    }

    public int epoch() {
        return journal.epoch();
    }

    @Override
    public void apply(Entry entry) {
        ledger.apply(entry);
    }

    @Override
    public void start() {
        recovery.start();
        ledger.start();
        // The first check runs at once, or leaders that move more often than the interval would never expire an id.
        journal.execute(this::expireIdleIds);
    }

    @Override
    public void stop(Failure reason) {
        ledger.stop();
        waiting.failAll(reason);
    }

    private void begin(String id, Epochs epochs, int timeoutMs, Reply<ProducerEpoch> reply) {
        ledger.store(Transaction.empty(id, epochs, timeoutMs, journal.nowMs()));
        reply.ok(epochs.current());
    }

    private void timeOut(Transaction open) {
        abortWithEpochBump(open);
        LOG.info("Aborting the transaction of '{}', which outlasted its {} ms", open.id(), open.timeoutMs());
    }

    /** Aborts with an epoch bump, which blocks further writes. The producer gets the new epoch by aborting too. */
    private void abortWithEpochBump(Transaction open) {
        recovery.abort(open, open.epochs().raised(producerIds));
    }

    private void expireIdleIds() {
        long cutoffMs = journal.reachedMs().orElse(0) - settings.expirationMs();
        List<Transaction> expired = ledger.all().stream()
                .filter(transaction -> transaction.phase().isIdle() && transaction.updatedMs() <= cutoffMs)
                .limit(EXPIRIES_PER_TASK)
                .toList();
        long pauseMs = settings.expirationCheckMs();
        try {
            expired.forEach(ledger::forget);
            pauseMs = expired.size() == EXPIRIES_PER_TASK ? 1 : pauseMs;
        } catch (Failure failure) {
            LOG.warn("Expired transactional ids stay until the next check: {}", failure.getMessage());
        }
        journal.schedule(pauseMs, this::expireIdleIds);
    }

    private void checkTimeout(int timeoutMs) {
        if (timeoutMs < 1 || timeoutMs > settings.maxTimeoutMs()) {
            throw new Failure(
                    ErrorCode.INVALID_TRANSACTION_TIMEOUT,
                    "A transaction's timeout must be from 1 to %d ms (transaction.max.timeout.ms), not %d."
                            .formatted(settings.maxTimeoutMs(), timeoutMs));
        }
    }

    private Transaction knownAs(String id, ProducerEpoch producer) {
        Transaction current = describe(id);
        if (!current.epochs().knows(producer.producerId())) {
            throw new Failure(
                    ErrorCode.UNKNOWN_TRANSACTIONAL_ID,
                    "The transactional id '%s' does not have producer id %d. It may have expired. Close this producer."
                            .formatted(id, producer.producerId()));
        }
        return current;
    }

    /** The id's transaction, if the producer may write. A stale epoch gets the same error here as from a partition. */
    private Transaction writableBy(String id, ProducerEpoch producer) {
        Transaction current = knownAs(id, producer);
        if (!producer.equals(current.epochs().current())) {
            throw fenced(current, producer, ErrorCode.STALE_PRODUCER_EPOCH);
        }
        return current;
    }

    /** Checks that a retried EndTxn asks for the outcome that its transaction already has. */
    private static void checkRetry(Transaction decided, boolean commit, Protocol protocol) {
        if (commit && decided.phase().isAbort() && protocol == Protocol.V2) {
            throw new Failure(
                    ErrorCode.TRANSACTION_ABORTABLE,
                    "The transaction of '%s' has been aborted, by an operator or after its %d ms. Abort, and begin again."
                            .formatted(decided.id(), decided.timeoutMs()));
        }
        if (!(commit ? decided.phase().isCommit() : decided.phase().isAbort())) {
            throw outOfOrder(decided, commit);
        }
    }

    private static Failure outOfOrder(Transaction current, boolean commit) {
        return new Failure(
                ErrorCode.INVALID_TRANSACTION_STATE,
                "'%s' has no open transaction to %s: its state is %s."
                        .formatted(current.id(), commit ? "commit" : "abort", current.phase()));
    }

    private static Failure fenced(Transaction current, ProducerEpoch producer, ErrorCode code) {
        String cause = current.epochs().follows(producer)
                ? "That epoch's transaction is over."
                : "Another producer has taken the id over.";
        return new Failure(
                code,
                "'%s' belongs to %s, not to %s. %s"
                        .formatted(current.id(), current.epochs().current(), producer, cause));
    }
}
