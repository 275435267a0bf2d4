package io.tideline.sim;

import static io.tideline.coordinator.transaction.TransactionVersion.V2;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.log.write.AppendInfo;
import io.tideline.replication.Acks;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A decision reaches every partition, whatever fails on the way. */
class TwoPhaseCommitTest extends TransactionStory {
    // T6
    @Test
    void successorWritesTheMarkerThatADeadCoordinatorOwed() {
        SimTransactor first = writeToBoth();
        x.mute(b);
        SimTransactor second = commit(first);
        assertSettlesAs(orders, "paid", "COMMIT");
        assertThat(transcriptOf(payments)).containsExactly("paid");

        x.kill();
        cluster.runUntil(() -> transactionLog.hasLeaderOtherThan(x));

        assertSettlesAs(payments, "paid", "COMMIT");
        assertThat(commit(first)).isEqualTo(second);
        assertThat(state()).isEqualTo(TransactionState.COMMITTED);
    }

    // T6
    @Test
    void decisionThatWasNotReplicatedIsNeitherMarkedNorAnswered() {
        SimTransactor producer = writeToBoth();
        x.mute(y);
        x.mute(z);
        Outcome<ProducerEpoch> commit = Outcome.of(reply -> producer.end(x, true, reply));
        cluster.runFor(1_000);
        assertThat(commit.isDone()).isFalse();

        moveCoordinatorTo(y);
        assertThat(commit.failure().isOutcomeUnknown()).isTrue();
        abort(producer);

        assertSettlesAs(orders, "paid", "ABORT");
        assertSettlesAs(payments, "paid", "ABORT");
    }

    // T6
    @Test
    void nextTransactionWaitsForTheLastMarkerAndNoLonger() {
        SimTransactor first = writeToBoth();
        x.mute(b);
        SimTransactor second = commit(first);
        List<Outcome<AppendInfo>> early =
                List.of(startWrite(second, orders, 0, "next"), startWrite(second, payments, 0, "next"));
        cluster.runFor(1_000);
        assertThat(early).noneMatch(Outcome::isDone);
        assertThat(commit(first)).isEqualTo(second);

        x.unmute(b);
        cluster.runFor(20);

        assertThat(early).allMatch(Outcome::succeeded);
        abort(second);
        assertSettlesAs(orders, "paid", "COMMIT", "next", "ABORT");
        assertSettlesAs(payments, "paid", "COMMIT", "next", "ABORT");
    }

    // T6
    @Test
    void requestIsHeldForABoundedTime() {
        SimTransactor first = writeToBoth();
        x.mute(b);
        SimTransactor second = commit(first);

        assertRefused(
                cluster.<Integer>ask(reply -> second.add(x, List.of(orders.name()), reply)),
                ErrorCode.CONCURRENT_TRANSACTIONS);
    }

    @Test
    void writeThatFailoverCouldLoseIsNotAnsweredWhateverItsAcks() {
        SimTransactor producer = init(V2);
        a.mute(b);
        Outcome<AppendInfo> half = Outcome.of(reply -> producer.write(a, orders.name(), 0, "paid", Acks.LEADER, reply));
        cluster.runUntil(() -> !transcriptOf(orders).isEmpty());
        cluster.runFor(100);

        orders.moveLeaderTo(b);

        assertThat(transcriptOf(orders)).isEmpty();
        assertRefused(half, ErrorCode.NOT_LEADER);
    }

    @Test
    void markerFollowsANewLeaderAtOnce() {
        SimTransactor producer = writeToBoth();
        x.mute(b);
        commit(producer);
        cluster.runFor(100);

        payments.moveLeaderTo(a);

        assertThat(state()).isEqualTo(TransactionState.COMMITTED);
        assertSettlesAs(payments, "paid", "COMMIT");
    }

    @Test
    void markerWaitsUntilItsPartitionCanCommitAgain() {
        SimTransactor producer = writeToBoth();
        b.stop();
        commit(producer);
        cluster.runFor(10_000);
        assertThat(state()).isEqualTo(TransactionState.COMMITTING);

        b.startAndJoin();

        assertSettlesAs(payments, "paid", "COMMIT");
        assertThat(state()).isEqualTo(TransactionState.COMMITTED);
    }

    @Test
    void timeoutWaitsUntilTheTransactionLogCanCommitAgain() {
        writeToBoth();
        y.stop();
        z.stop();
        cluster.runFor(TIMEOUT_MS + 1_000);
        assertThat(transcriptOf(orders)).containsExactly("paid");

        y.startAndJoin();

        assertSettlesAs(orders, "paid", "ABORT");
    }

    @Test
    void deletedTopicNeedsNoMarker() {
        SimTransactor producer = writeToBoth();
        x.mute(b);
        commit(producer);

        cluster.deleteTopic("payments");

        assertSettlesAs(orders, "paid", "COMMIT");
        assertThat(state()).isEqualTo(TransactionState.COMMITTED);
    }

    @Test
    void topicThatTheCoordinatorHasNotHeardOfTakesNoWriteUntilItHas() {
        SimTransactor producer = init(V2);
        x.cutFromZooKeeper();
        SimPartition refunds = cluster.createPartition("refunds", Map.of(), a, b);
        Outcome<AppendInfo> early = startWrite(producer, refunds, 0, "paid");
        cluster.runFor(500);
        assertThat(early.isDone()).isFalse();

        x.reconnectToZooKeeper();
        cluster.resultOf(early);
        commit(producer);

        assertSettlesAs(refunds, "paid", "COMMIT");
    }

    @Test
    void operatorAbortsAsATimeoutWould() {
        SimTransactor producer = writeToBoth();

        assertThat(abortAsOperator()).isTrue();

        assertSettlesAs(orders, "paid", "ABORT");
        assertRefused(tryEnd(producer, true), ErrorCode.TRANSACTION_ABORTABLE);
        assertThat(abortAsOperator()).isFalse();
    }

    private boolean abortAsOperator() {
        return cluster.<Boolean>ask(reply -> SimTransactor.idsOn(x).abort(ID, reply))
                .result();
    }

    private SimTransactor writeToBoth() {
        SimTransactor producer = init(V2);
        write(producer, orders, 0, "paid");
        write(producer, payments, 0, "paid");
        return producer;
    }
}
