package io.tideline.coordinator.transaction;

import io.tideline.coordinator.runtime.CoordinatorLog;
import io.tideline.coordinator.transaction.OutcomeResolver.Outcome;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The recovery of commit decisions that an unclean election cut from the end of the transaction log. A transaction that
 * looks open may have its commit marker on some partitions already, so only its producer may abort it until the
 * partitions have been searched for such a marker.
 */
final class DecisionRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(DecisionRecovery.class);
    private static final long RETRY_MS = 100;

    private final CoordinatorLog coordinatorLog;
    private final TransactionStateManager stateManager;
    private final OutcomeResolver outcomes;
    private final LongSupplier producerIds;
    private final Consumer<String> onSearched;
    private final Set<String> searching = new HashSet<>();

    DecisionRecovery(
            CoordinatorLog coordinatorLog,
            TransactionStateManager stateManager,
            OutcomeResolver outcomes,
            LongSupplier producerIds,
            Consumer<String> onSearched) {
        this.coordinatorLog = coordinatorLog;
        this.stateManager = stateManager;
        this.outcomes = outcomes;
        this.producerIds = producerIds;
        this.onSearched = onSearched;
    }

    void start() {
        for (TransactionMetadata open : stateManager.all()) {
            if (mayBeDecided(open.id()) && !open.partitions().isEmpty()) {
                searching.add(open.id());
                outcomes.find(
                        new OpenTransaction(open.writer(), open.partitions().get(0)),
                        outcome -> coordinatorLog.execute(() -> onOutcome(open, outcome)));
            }
        }
    }

    boolean isSearchingFor(String id) {
        return searching.contains(id) && mayBeDecided(id);
    }

    /**
     * Stores an abort that the producer did not ask for.
     *
     * @throws ApiException if nothing was stored
     */
    void abort(TransactionMetadata open, ProducerEpochs after) {
        if (isSearchingFor(open.id())) {
            throw new ApiException(
                    ErrorCode.CONCURRENT_TRANSACTIONS,
                    ("The transaction of '%s' may have committed before an unclean election, and its partitions are"
                                    + " being searched. Retry; that takes up to 5 minutes while a partition has no leader.")
                            .formatted(open.id()));
        }
        boolean isGuess = mayBeDecided(open.id());
        stateManager.store(open.decided(false, after, coordinatorLog.nowMs()));
        if (isGuess) {
            outcomes.countUnknown();
            LOG.warn(
                    "Aborting the transaction of '{}' on {}, though its outcome is unknown. An unclean election of the"
                            + " transaction log may have lost its commit, and no partition shows one. Check its records there",
                    open.id(),
                    open.partitions());
        }
    }

    /** Whether a decision may be lost. A record from after the election proves that the transaction was still open. */
    private boolean mayBeDecided(String id) {
        return stateManager
                        .find(id)
                        .filter(latest -> latest.state() == TransactionState.OPEN)
                        .isPresent()
                && stateManager.predatesUncleanElection(id);
    }

    private void onOutcome(TransactionMetadata open, Outcome outcome) {
        if (outcome == Outcome.COMMITTED && mayBeDecided(open.id())) {
            try {
                stateManager.store(open.decided(true, open.epochs().raised(producerIds), coordinatorLog.nowMs()));
            } catch (ApiException failure) {
                LOG.debug("The commit of '{}' must wait: {}", open.id(), failure.getMessage());
                coordinatorLog.schedule(RETRY_MS, () -> onOutcome(open, outcome));
                return;
            }
            LOG.warn(
                    "Committing the transaction of '{}' again. An unclean election lost the decision, but a partition has"
                            + " its commit marker",
                    open.id());
        }
        searching.remove(open.id());
        onSearched.accept(open.id());
    }
}
