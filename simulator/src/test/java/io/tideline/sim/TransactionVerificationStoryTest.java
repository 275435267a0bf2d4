package io.tideline.sim;

import static io.tideline.testing.TestBatches.idempotent;
import static io.tideline.testing.TestBatches.transactional;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.producer.TransactionEnd;
import io.tideline.replication.Acks;
import io.tideline.v1.ErrorCode;
import org.junit.jupiter.api.Test;

/** Which transactional writes and markers a leader takes. */
class TransactionVerificationStoryTest extends Story {
    private static final long PRODUCER = 7;
    private static final TransactionEnd OLD_CLIENTS_ABORT = new TransactionEnd(PRODUCER, (short) 0, 0, false, false);

    private final FakeCoordinator coordinator = new FakeCoordinator(cluster, controller);

    @Test
    void pipelinedBatchesWaitInOrderForOneConfirmationAndDelayNobodyElse() {
        coordinator.holdAnswers();
        var first = coordinator.send(orders, transactional(PRODUCER, 0, 0, "first"));
        var second = coordinator.send(orders, transactional(PRODUCER, 0, 1, "second"));
        coordinator.awaitQuestion();

        orders.produce(Acks.ALL, "plain");
        assertThat(first.isDone()).isFalse();
        coordinator.confirm();
        cluster.resultOf(second);
        cluster.resultOf(coordinator.send(orders, transactional(PRODUCER, 0, 2, "third")));

        assertThat(orders.valuesOn(a)).containsExactly("plain", "first", "second", "third");
        assertThat(coordinator.timesAsked()).isEqualTo(1);
    }

    // T4
    @Test
    void writeWhoseConfirmationWasOvertakenByTheAbortIsFenced() {
        coordinator.holdAnswers();
        var late = coordinator.send(orders, transactional(PRODUCER, 0, 0, "late"));
        coordinator.awaitQuestion();

        coordinator.finish(orders, PRODUCER, 0, false);
        coordinator.confirm();

        assertThat(codeOf(late)).isEqualTo(ErrorCode.STALE_PRODUCER_EPOCH);
        assertNothingIsOpen();
    }

    // T4
    @Test
    void oldClientsWriteIsCheckedAgainWhenAMarkerOvertakesItsConfirmation() {
        coordinator.holdAnswers();
        var late = coordinator.sendAsOldClient(orders, transactional(PRODUCER, 0, 0, "late"));
        coordinator.awaitQuestion();

        cluster.resultOf(coordinator.end(orders, OLD_CLIENTS_ABORT, 1));
        coordinator.confirm();
        coordinator.refuse(ErrorCode.INVALID_TRANSACTION_STATE);

        assertThat(codeOf(late)).isEqualTo(ErrorCode.INVALID_TRANSACTION_STATE);
        assertNothingIsOpen();
    }

    @Test
    void nextTransactionWaitsForThePreviousMarkerAndStartsAtSequenceZero() {
        cluster.await(coordinator.send(orders, transactional(PRODUCER, 0, 0, "one")));
        coordinator.holdAnswers();
        var next = coordinator.send(orders, transactional(PRODUCER, 1, 0, "two"));

        coordinator.refuse(ErrorCode.CONCURRENT_TRANSACTIONS);
        coordinator.finish(orders, PRODUCER, 0, true);
        coordinator.confirm();

        assertThat(cluster.resultOf(next).baseOffset()).isEqualTo(2);
    }

    @Test
    void batchBehindOneThatTimedOutDoesNotTakeItsPlace() {
        orders.produce(Acks.ALL, "plain");
        coordinator.holdAnswers();
        var first = coordinator.sendAsOldClient(orders, transactional(PRODUCER, 0, 40, "first"));
        assertThat(codeOf(first)).isEqualTo(ErrorCode.TIMED_OUT);
        assertThat(first.failure().isOutcomeUnknown()).isFalse();
        coordinator.confirm();

        var second = coordinator.sendAsOldClient(orders, transactional(PRODUCER, 0, 41, "second"));
        coordinator.confirm();
        assertThat(codeOf(second)).isEqualTo(ErrorCode.UNAVAILABLE);
        var retry = coordinator.sendAsOldClient(orders, transactional(PRODUCER, 0, 40, "first"));
        coordinator.confirm();
        assertThat(codeOf(retry)).isEqualTo(ErrorCode.UNAVAILABLE);

        var again = coordinator.sendAsOldClient(orders, transactional(PRODUCER, 0, 40, "first"));
        coordinator.confirm();
        assertThat(cluster.resultOf(again).baseOffset()).isEqualTo(1);
    }

    @Test
    void waitingWritesAreSentToTheNewLeader() {
        coordinator.holdAnswers();
        var waiting = coordinator.send(orders, transactional(PRODUCER, 0, 0, "first"));
        coordinator.awaitQuestion();

        orders.moveLeaderTo(b);
        coordinator.confirm();
        cluster.runFor(100);

        assertThat(codeOf(waiting)).isEqualTo(ErrorCode.NOT_LEADER);
        assertThat(orders.valuesOn(a)).isEmpty();
    }

    @Test
    void openTransactionTakesNoPlainBatchAndNoNewEpoch() {
        cluster.await(coordinator.send(orders, transactional(PRODUCER, 0, 0, "open")));

        assertThat(codeOf(orders.send(a, Acks.ALL, idempotent(PRODUCER, 0, 1, "plain"))))
                .isEqualTo(ErrorCode.INVALID_TRANSACTION_STATE);
        assertThat(codeOf(coordinator.send(orders, transactional(PRODUCER, 1, 0, "heir"))))
                .isEqualTo(ErrorCode.INVALID_TRANSACTION_STATE);
        assertThat(codeOf(orders.send(a, Acks.ALL, transactional(PRODUCER, 0, 1, "without its id"))))
                .isEqualTo(ErrorCode.INVALID_REQUEST);
    }

    // T5
    @Test
    void repeatedMarkerDoesNotEndTheNextTransactionEvenOnANewLeader() {
        cluster.await(coordinator.send(orders, transactional(PRODUCER, 0, 0, "one")));
        coordinator.finish(orders, PRODUCER, 0, true);
        cluster.await(coordinator.send(orders, transactional(PRODUCER, 1, 0, "two")));
        orders.moveLeaderTo(b);

        coordinator.finish(orders, PRODUCER, 0, true);

        assertThat(orders.leadersLog().endOffset()).isEqualTo(3);
        assertThat(orders.leadersLog().lastStableOffset()).isEqualTo(2);
    }

    @Test
    void repeatedMarkerOfAnOldClientDoesNotEndItsNextTransaction() {
        cluster.await(coordinator.sendAsOldClient(orders, transactional(PRODUCER, 0, 0, "one")));
        cluster.await(coordinator.end(orders, OLD_CLIENTS_ABORT, 1));
        cluster.await(coordinator.sendAsOldClient(orders, transactional(PRODUCER, 0, 1, "two")));

        cluster.resultOf(coordinator.end(orders, OLD_CLIENTS_ABORT, 1));
        assertThat(orders.leadersLog().lastStableOffset()).isEqualTo(2);

        cluster.resultOf(coordinator.end(orders, OLD_CLIENTS_ABORT, 2));
        assertNothingIsOpen();
    }

    // T6, T7
    @Test
    void markersOfOlderCoordinatorsAndOlderProducersAreRefused() {
        cluster.await(coordinator.end(orders, new TransactionEnd(PRODUCER, (short) 3, 5, false, true), 0));

        assertThat(codeOf(coordinator.end(orders, new TransactionEnd(PRODUCER, (short) 4, 4, true, true), 0)))
                .isEqualTo(ErrorCode.NOT_COORDINATOR);
        assertThat(codeOf(coordinator.end(orders, new TransactionEnd(PRODUCER, (short) 2, 5, true, true), 0)))
                .isEqualTo(ErrorCode.STALE_PRODUCER_EPOCH);
        assertThat(codeOf(coordinator.send(orders, transactional(PRODUCER, 2, 0, "zombie"))))
                .isEqualTo(ErrorCode.STALE_PRODUCER_EPOCH);
        assertThat(orders.leadersLog().endOffset()).isEqualTo(1);
    }

    private ErrorCode codeOf(Outcome<?> request) {
        return cluster.await(request).failure().code();
    }

    private void assertNothingIsOpen() {
        orders.produce(Acks.ALL, "after");
        assertThat(orders.leadersLog().lastStableOffset())
                .isEqualTo(orders.leadersLog().endOffset());
    }
}
