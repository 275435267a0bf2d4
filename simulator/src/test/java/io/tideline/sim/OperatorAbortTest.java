package io.tideline.sim;

import static io.tideline.coordinator.transaction.TransactionVersion.V1;
import static io.tideline.coordinator.transaction.TransactionVersion.V2;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** An operator who aborts a transaction on one partition aborts all of it, or none. */
class OperatorAbortTest extends TransactionStory {
    @Test
    void openTransactionIsAbortedOnEveryPartitionAndCannotCommit() {
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "ordered");
        write(producer, payments, 0, "paid");

        abortOn(orders).result();

        assertRefused(tryEnd(producer, true), ErrorCode.TRANSACTION_ABORTABLE);
        assertSettlesAs(orders, "ordered", "ABORT");
        assertSettlesAs(payments, "paid", "ABORT");
    }

    @Test
    void committedTransactionWhoseMarkerIsLateIsNotAborted() {
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "ordered");
        b.stop();
        cluster.runUntil(() -> !orders.state().hasEnoughInSync());
        commit(producer);
        assertThat(state()).isEqualTo(TransactionState.COMMITTING);

        assertRefused(abortOn(orders), ErrorCode.INVALID_TRANSACTION_STATE);

        b.startAndJoin();
        assertSettlesAs(orders, "ordered", "COMMIT");
    }

    @Test
    void nothingIsAbortedWhileTheCoordinatorCannotBeAsked() {
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "ordered");
        List.of(x, y, z).forEach(keeper -> keeper.mute(a));
        commit(producer);

        assertRefused(abortOn(orders), ErrorCode.UNAVAILABLE);

        List.of(x, y, z).forEach(keeper -> keeper.unmute(a));
        assertSettlesAs(orders, "ordered", "COMMIT");
    }

    @Test
    void hangingTransactionIsAbortedAtOnce() throws IOException {
        SimPartition fragile = fragile();
        SimTransactor producer = init(V2);
        write(producer, fragile, 0, "orphan");
        abort(producer);
        assertSettlesAs(fragile, "orphan", "ABORT");
        loseTheMarker(fragile);

        abortOn(fragile).result();

        assertThat(transcriptOf(fragile)).containsExactly("orphan", "ABORT");
    }

    @Test
    void hangingTransactionThatCommittedElsewhereIsCommitted() throws IOException {
        SimPartition fragile = fragile();
        SimTransactor producer = init(V2);
        write(producer, fragile, 0, "ordered");
        write(producer, payments, 0, "paid");
        commit(producer);
        assertSettlesAs(fragile, "ordered", "COMMIT");
        loseTheMarker(fragile);

        assertRefused(abortOn(fragile), ErrorCode.INVALID_TRANSACTION_STATE);

        assertSettlesAs(fragile, "ordered", "COMMIT");
    }

    @Test
    void transactionOfTheOlderProtocolIsAbortedToo() {
        SimTransactor producer = init(V1);
        add(producer, orders);
        write(producer, orders, 0, "ordered");

        abortOn(orders).result();

        assertRefused(tryEnd(producer, true), ErrorCode.PRODUCER_FENCED);
        assertSettlesAs(orders, "ordered", "ABORT");
    }

    private Outcome<TransactionEnd> abortOn(SimPartition partition) {
        ActiveProducer open = partition.leadersLog().producers().get(0);
        var abort = new TransactionEnd(
                open.producerId(), open.epoch(), open.coordinatorEpoch().orElse(0), false, false);
        return cluster.ask(reply -> partition.leader().core().transactionPeers().abort(partition.name(), abort, reply));
    }

    private SimPartition fragile() {
        return cluster.createPartition("fragile", Map.of("min.insync.replicas", "1"), a);
    }

    private void loseTheMarker(SimPartition partition) throws IOException {
        partition.logOn(a).orElseThrow().truncateTo(1);
        a.stop();
        a.startAndJoin();
        cluster.runUntil(() -> partition.isLedBy(a) && payments.isFullyInSync());
    }
}
