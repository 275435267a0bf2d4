package io.tideline.sim;

import static io.tideline.coordinator.transaction.TransactionVersion.V1;
import static io.tideline.coordinator.transaction.TransactionVersion.V2;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionNetwork;
import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.log.write.AppendInfo;
import io.tideline.v1.ErrorCode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Writes, ends and markers that arrive after their transaction is over. */
class LateRequestsTest extends TransactionStory {
    // T4
    @Test
    void writeAfterTheAbortOpensNothing() {
        SimTransactor first = init(V2);
        write(first, orders, 0, "paid");
        abort(first);
        cluster.runFor(100);

        assertRefused(tryWrite(first, orders, 1, "late"), ErrorCode.STALE_PRODUCER_EPOCH);
        assertRefused(tryWrite(first, payments, 0, "late"), ErrorCode.STALE_PRODUCER_EPOCH);
        assertSettlesAs(orders, "paid", "ABORT");
        assertSettlesAs(payments);
    }

    // T4
    @Test
    void writeAfterTheAbortOpensNothingThoughTheEpochStays() {
        SimTransactor producer = init(V1);
        add(producer, orders);
        abort(producer);
        cluster.runFor(100);

        assertRefused(tryWrite(producer, orders, 0, "late"), ErrorCode.TRANSACTION_ABORTABLE);
        assertSettlesAs(orders, "ABORT");
    }

    // T4
    @Test
    void abortOfNothingKeepsOutAFirstWriteThatIsOnItsWay() {
        SimTransactor first = init(V2);
        a.mute(x);
        Outcome<AppendInfo> late = startWrite(first, orders, 0, "late");
        cluster.runFor(100);
        abort(first);
        a.unmute(x);

        cluster.assertRefused(late, ErrorCode.STALE_PRODUCER_EPOCH);
        assertThat(state()).isEqualTo(TransactionState.ABORTED);
        assertSettlesAs(orders);
    }

    // T4
    @Test
    void confirmationThatAMarkerOvertookAdmitsNothing() {
        SimTransactor producer = init(V1);
        add(producer, orders);
        x.mute(a);
        Outcome<AppendInfo> late = startWrite(producer, orders, 0, "late");
        cluster.runFor(100);
        a.cutFromZooKeeper();
        transactionLog.moveLeaderTo(y);
        abort(producer);
        cluster.runFor(100);
        x.unmute(a);
        cluster.runFor(100);
        a.reconnectToZooKeeper();

        cluster.assertRefused(late, ErrorCode.TRANSACTION_ABORTABLE);
        assertSettlesAs(orders, "ABORT");
    }

    // T4
    @Test
    void deposedCoordinatorCannotConfirmWhatItsSuccessorAborted() {
        SimTransactor producer = init(V1);
        add(producer, payments);
        x.cutFromZooKeeper();
        b.cutFromZooKeeper();
        moveCoordinatorTo(y);
        abort(producer);
        cluster.runFor(100);

        Outcome<AppendInfo> late = startWrite(producer, payments, 0, "late");
        cluster.runFor(100);
        b.reconnectToZooKeeper();

        cluster.assertRefused(late, ErrorCode.TRANSACTION_ABORTABLE);
        assertSettlesAs(payments, "ABORT");
    }

    @Test
    void deposedCoordinatorDoesNotTakeTheNextEndForARepeat() {
        SimTransactor producer = init(V1);
        add(producer, orders);
        commit(producer);
        cluster.runFor(100);
        deposeWithoutAWord();
        add(producer, orders);
        write(producer, orders, 0, "paid");

        x.resume();
        Outcome<ProducerEpoch> astray = cluster.ask(reply -> producer.end(x, true, reply));

        assertRefused(astray, ErrorCode.NOT_COORDINATOR);
        commit(producer);
        assertSettlesAs(orders, "COMMIT", "paid", "COMMIT");
    }

    /** The next transaction's writes would otherwise overtake the markers of the last, and share its fate. */
    @Test
    void deposedCoordinatorDoesNotLetTheNextTransactionBegin() {
        SimTransactor producer = init(V1);
        add(producer, orders);
        deposeWithoutAWord();
        commit(producer);
        x.resume();

        Outcome<Integer> astray = cluster.ask(reply -> producer.add(x, List.of(orders.name()), reply));

        assertRefused(astray, ErrorCode.NOT_COORDINATOR);
    }

    @Test
    void deposedCoordinatorFencesNoProducerOfItsSuccessor() {
        SimTransactor first = init(V2);
        deposeWithoutAWord();
        SimTransactor second = abort(first);
        write(second, orders, 0, "paid");

        x.resume();
        Outcome<ProducerEpoch> astray = cluster.ask(reply -> second.end(x, true, reply));

        assertRefused(astray, ErrorCode.NOT_COORDINATOR);
    }

    // T5
    @Test
    void copyOfAnEndLeavesTheNextTransactionAlone() {
        SimTransactor first = init(V2);
        write(first, orders, 0, "one");
        SimTransactor second = commit(first);
        assertThat(commit(first)).isEqualTo(second);
        write(second, orders, 0, "two");

        assertRefused(tryEnd(first, true), ErrorCode.PRODUCER_FENCED);
        write(second, payments, 0, "two");
        abort(second);

        assertSettlesAs(orders, "one", "COMMIT", "two", "ABORT");
        assertSettlesAs(payments, "two", "ABORT");
    }

    // T6
    @Test
    void markerOfADeposedCoordinatorEndsNoLaterTransaction() {
        SimTransactor producer = commitWithItsMarkerHeldBack();
        cluster.runFor(100);
        transactionLog.moveLeaderTo(y);
        add(producer, orders);
        write(producer, orders, 1, "two");

        x.unmute(a);
        cluster.runFor(100);
        abort(producer);

        assertSettlesAs(orders, "one", "COMMIT", "two", "ABORT");
    }

    @Test
    void markerForAnEarlierLeaderEpochEndsNoLaterTransaction() {
        SimTransactor producer = commitWithItsMarkerHeldBack();
        cluster.runFor(100);
        orders.moveLeaderTo(b);
        add(producer, orders);
        write(producer, orders, 1, "two");
        orders.moveLeaderTo(a);

        x.unmute(a);
        cluster.runFor(100);
        abort(producer);

        assertSettlesAs(orders, "one", "COMMIT", "two", "ABORT");
    }

    @Test
    void markerThatWasSentTwiceIsStoredOnce() {
        commitWithItsMarkerHeldBack();
        cluster.runFor(TransactionNetwork.DEADLINE_MS + 100);
        x.unmute(a);

        assertSettlesAs(orders, "one", "COMMIT");
    }

    // T7
    @Test
    void secondInstanceAbortsAndFencesTheFirst() {
        SimTransactor zombie = init(V2);
        write(zombie, orders, 0, "old");

        SimTransactor successor = init(V2);

        assertThat(transcriptOf(orders)).containsExactly("old", "ABORT");
        assertRefused(tryWrite(zombie, orders, 1, "older"), ErrorCode.STALE_PRODUCER_EPOCH);
        assertRefused(tryWrite(zombie, payments, 0, "older"), ErrorCode.STALE_PRODUCER_EPOCH);
        assertRefused(tryEnd(zombie, true), ErrorCode.PRODUCER_FENCED);
        assertRefused(tryEnd(zombie, false), ErrorCode.PRODUCER_FENCED);
        write(successor, orders, 0, "new");
        commit(successor);
        assertSettlesAs(orders, "old", "ABORT", "new", "COMMIT");
    }

    // T7
    @Test
    void fencedProducerCannotClaimTheEpochOfItsAbortMarkers() {
        SimTransactor zombie = init(V2);
        write(zombie, orders, 0, "old");
        x.mute(a);
        Outcome<ProducerEpoch> successor = Outcome.of(reply -> SimTransactor.init(x, ID, TIMEOUT_MS, reply));
        cluster.runFor(100);

        assertRefused(tryEnd(zombie, false), ErrorCode.PRODUCER_FENCED);
        assertThat(successor.isDone()).isFalse();
        x.unmute(a);
        assertThat(cluster.resultOf(successor).epoch()).isEqualTo(2);
    }

    // T7
    @Test
    void timeoutRunsOnThroughFailoverAndTheProducerGoesOnByAborting() {
        SimTransactor stalled = init(V2);
        write(stalled, orders, 0, "slow");
        cluster.runFor(TIMEOUT_MS / 2);
        transactionLog.moveLeaderTo(y);
        cluster.runFor(TIMEOUT_MS / 2 - 1_000);
        assertThat(state()).isEqualTo(TransactionState.OPEN);
        cluster.runFor(1_000);

        assertSettlesAs(orders, "slow", "ABORT");
        assertRefused(tryWrite(stalled, orders, 1, "slower"), ErrorCode.STALE_PRODUCER_EPOCH);
        assertRefused(tryEnd(stalled, true), ErrorCode.TRANSACTION_ABORTABLE);
        SimTransactor next = abort(stalled);
        write(next, orders, 0, "quick");
        commit(next);
        assertSettlesAs(orders, "slow", "ABORT", "quick", "COMMIT");
    }

    private SimTransactor commitWithItsMarkerHeldBack() {
        SimTransactor producer = init(V1);
        add(producer, orders);
        write(producer, orders, 0, "one");
        x.mute(a);
        commit(producer);
        return producer;
    }

    /** When X resumes it believes that it still coordinates, and that its followers are merely quiet. */
    private void deposeWithoutAWord() {
        x.cutFromZooKeeper();
        y.mute(x);
        z.mute(x);
        x.pause();
        moveCoordinatorTo(y);
    }
}
