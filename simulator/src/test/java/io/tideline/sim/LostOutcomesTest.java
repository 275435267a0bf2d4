package io.tideline.sim;

import static io.tideline.coordinator.transaction.TransactionVersion.V1;
import static io.tideline.coordinator.transaction.TransactionVersion.V2;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.transaction.HangingTransactionAborter;
import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.replication.Acks;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A transaction whose marker or decision is lost ends as it did before, if any log shows how. If none does, that is
 * counted.
 */
class LostOutcomesTest extends TransactionStory {
    private static final long PROMPTLY_MS = 10_000;
    private static final long UNTIL_QUIET_MS =
            HangingTransactionAborter.QUIET_MS + 3 * HangingTransactionAborter.INTERVAL_MS;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void lostMarkerIsRestoredFromTheTransactionLogThoughItsProducerHasMovedOn(boolean commit) throws IOException {
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "first");
        producer = end(producer, commit);
        for (int later = 0; later < 30; later++) {
            write(producer, payments, 0, "later");
            producer = end(producer, !commit);
        }

        loseFrom(1, orders);
        cluster.runFor(PROMPTLY_MS);

        assertSettlesAs(orders, "first", commit ? "COMMIT" : "ABORT");
        assertThat(unknownOutcomes()).isZero();
    }

    @Test
    void markerOfALaterTransactionWaitsUntilTheOrphanHasItsOwn() throws IOException {
        SimTransactor first = init(V2);
        write(first, orders, 0, "paid");
        SimTransactor second = end(first, true);

        loseFrom(1, orders);
        add(second, orders);
        abort(second);
        cluster.runFor(PROMPTLY_MS);

        assertSettlesAs(orders, "paid", "COMMIT", "ABORT");
    }

    @Test
    void lostDecisionIsRestoredFromTheOnlyMarkerThatIsLeft() throws IOException {
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "paid");
        write(producer, payments, 0, "charged");
        long beforeDecision = transactionLog.leadersLog().endOffset();
        end(producer, true);

        loseFrom(1, orders);
        loseFrom(beforeDecision, transactionLog);
        init(V2);

        assertSettlesAs(orders, "paid", "COMMIT");
        assertThat(unknownOutcomes()).isZero();
    }

    @Test
    void transactionIsNotAbortedWhileThePartitionWithItsMarkerIsAway() throws IOException {
        SimPartition receipts = cluster.createPartition("receipts", Map.of(), b);
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "paid");
        write(producer, receipts, 0, "receipt");
        long beforeDecision = transactionLog.leadersLog().endOffset();
        end(producer, true);
        loseFrom(1, orders);
        b.stop();
        loseFrom(beforeDecision, transactionLog);

        cluster.runFor(2 * TIMEOUT_MS);
        assertRefused(
                cluster.<Boolean>ask(reply -> SimTransactor.idsOn(coordinator()).abort(ID, reply)),
                ErrorCode.CONCURRENT_TRANSACTIONS);
        b.startAndJoin();
        cluster.runFor(PROMPTLY_MS);

        assertSettlesAs(orders, "paid", "COMMIT");
        assertThat(state()).isEqualTo(TransactionState.COMMITTED);
    }

    @Test
    void transactionThatTheCoordinatorHasForgottenIsCommittedAsAMarkerFarBackShows() throws IOException {
        SimTransactor producer = init(V2);
        long beforeTransaction = transactionLog.leadersLog().endOffset();
        write(producer, orders, 0, "paid");
        write(producer, payments, 0, "charged");
        end(producer, true);
        for (int later = 0; later < 100; later++) {
            payments.produce(Acks.ALL, "later");
        }

        b.kill();
        loseFrom(beforeTransaction, transactionLog);
        orders.rejoin(b);
        loseFrom(1, orders);
        cluster.runFor(PROMPTLY_MS);

        assertSettlesAs(orders, "paid", "COMMIT");
        assertThat(unknownOutcomes()).isZero();
    }

    @Test
    void producerThatIsStillInItsTransactionCommitsItWholeThoughTheCoordinatorForgotIt() throws IOException {
        SimTransactor producer = init(V2);
        long beforeTransaction = transactionLog.leadersLog().endOffset();
        write(producer, orders, 0, "paid");

        loseFrom(beforeTransaction, transactionLog);
        cluster.runFor(PROMPTLY_MS);
        write(producer, payments, 0, "charged");
        end(producer, true);
        cluster.runFor(UNTIL_QUIET_MS);

        assertSettlesAs(orders, "paid", "COMMIT");
        assertSettlesAs(payments, "charged", "COMMIT");
    }

    @Test
    void undecidedTransactionIsAbortedAndCounted() throws IOException {
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "paid");

        loseFrom(transactionLog.leadersLog().endOffset(), transactionLog);
        cluster.runFor(TIMEOUT_MS);

        assertSettlesAs(orders, "paid", "ABORT");
        assertThat(unknownOutcomes()).isOne();
    }

    @Test
    void orphanOfAnEpochThatNoCoordinatorKnowsIsAbortedCountedAndFenced() throws IOException {
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "paid");

        loseFrom(0, transactionLog);
        cluster.runFor(PROMPTLY_MS);

        assertSettlesAs(orders, "paid", "ABORT");
        assertThat(unknownOutcomes()).isOne();
        assertRefused(tryWrite(producer, orders, 0, "paid"), ErrorCode.STALE_PRODUCER_EPOCH);
    }

    @Test
    void producerThatKeepsItsEpochGetsTheOutcomeThatAllItsTransactionsThereHad() throws IOException {
        SimTransactor producer = init(V1);
        transact(producer, orders, 0, true);
        transact(producer, payments, 0, false);
        transact(producer, orders, 1, true);

        loseFrom(3, orders);
        cluster.runFor(PROMPTLY_MS);

        assertSettlesAs(orders, "v0", "COMMIT", "v1", "COMMIT");
        assertThat(unknownOutcomes()).isZero();
    }

    @Test
    void producerThatKeepsItsEpochNeverHasAnAbortTakenForOneOfItsCommits() throws IOException {
        SimTransactor producer = init(V1);
        transact(producer, orders, 0, false);
        transact(producer, orders, 1, true);
        transact(producer, payments, 0, true);
        transact(init(V1), payments, 0, true);

        loseFrom(1, orders);
        cluster.runFor(PROMPTLY_MS);

        assertSettlesAs(orders, "v0", "ABORT");
        assertThat(unknownOutcomes()).isOne();
    }

    @Test
    void earlierCommitsSayNothingOfATransactionThatTheLogHasLost() throws IOException {
        SimTransactor producer = init(V1);
        transact(producer, orders, 0, true);
        long beforeTransaction = transactionLog.leadersLog().endOffset();
        add(producer, orders);
        write(producer, orders, 1, "undecided");

        loseFrom(beforeTransaction, transactionLog);
        cluster.runFor(UNTIL_QUIET_MS);

        assertSettlesAs(orders, "v0", "COMMIT", "undecided", "ABORT");
        assertThat(unknownOutcomes()).isOne();
    }

    @Test
    void markerThatMayEndTwoTransactionsAsOneIsCounted() throws IOException {
        SimTransactor producer = init(V1);
        transact(producer, orders, 0, true);
        add(producer, orders);

        loseFrom(1, orders);
        end(producer, false);

        assertSettlesAs(orders, "v0", "ABORT");
        assertThat(unknownOutcomes()).isOne();
    }

    private void transact(SimTransactor producer, SimPartition partition, int sequence, boolean commit) {
        add(producer, partition);
        write(producer, partition, sequence, "v" + sequence);
        end(producer, commit);
    }

    private SimTransactor end(SimTransactor producer, boolean commit) {
        SimTransactor next = producer.as(tryEnd(producer, commit).result());
        cluster.runFor(100);
        return next;
    }

    /** As a power cut may, when it hits every replica. */
    private void loseFrom(long offset, SimPartition partition) throws IOException {
        List<SimBroker> replicas =
                partition.state().replicas().stream().map(cluster::broker).toList();
        for (SimBroker replica : replicas) {
            partition.logOn(replica).orElseThrow().truncateTo(offset);
            replica.kill();
        }
        replicas.forEach(SimBroker::start);
        cluster.runUntil(() -> partition.state().uncleanEpoch().isPresent() && partition.isFullyInSync());
        cluster.runFor(10);
    }

    private long unknownOutcomes() {
        return cluster.brokers().stream()
                .mapToLong(broker -> (long) broker.process()
                        .meters()
                        .counter("tideline.transactions.outcome.unknown")
                        .count())
                .sum();
    }
}
