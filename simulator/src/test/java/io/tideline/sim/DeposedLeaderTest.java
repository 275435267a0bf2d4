package io.tideline.sim;

import static io.tideline.coordinator.transaction.TransactionVersion.V2;
import static io.tideline.testing.TestBatches.idempotent;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.log.read.LogSlice;
import io.tideline.log.write.AppendInfo;
import io.tideline.replication.Acks;
import io.tideline.server.fetch.FetchOperation;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A leader that has not heard of its successor sends clients on, and does not judge them by what its log lacks. */
class DeposedLeaderTest extends TransactionStory {
    private static final long PRODUCER = 7;

    private final SimPartition ledger = cluster.createPartition("ledger", Map.of(), a, b, z);

    @Test
    void missingMarkerDoesNotFailTheNextTransaction() {
        SimTransactor first = init(V2);
        write(first, ledger, 0, "one");
        deposeA(ledger);
        SimTransactor second = abort(first);

        assertRefused(writeToA(second, 0, "two"), ErrorCode.NOT_LEADER);

        write(second, ledger, 0, "two");
        commit(second);
        assertSettlesAs(ledger, "one", "ABORT", "two", "COMMIT");
    }

    @Test
    void missingMarkerDoesNotFailTheNextTransactionsOffsets() {
        SimPartition offsets = cluster.createPartition("__consumer_offsets", COMPACTED, a, b, z);
        SimTransactor first = init(V2);
        commitOffset(first, a).result();
        deposeA(offsets);
        SimTransactor second = abort(first);

        assertRefused(commitOffset(second, a), ErrorCode.NOT_COORDINATOR);

        assertThat(commitOffset(second, b).succeeded()).isTrue();
    }

    @Test
    void missingStartOfATransactionIsNoGap() {
        SimTransactor producer = init(V2);
        deposeA(ledger);
        write(producer, ledger, 0, "one");

        assertRefused(writeToA(producer, 1, "two"), ErrorCode.NOT_LEADER);
    }

    @ParameterizedTest
    @EnumSource(Acks.class)
    void missingBatchIsNoGap(Acks acks) {
        send(a, Acks.ALL, 0).result();
        deposeA(ledger);
        send(b, acks, 1).result();

        assertRefused(send(a, acks, 2), ErrorCode.NOT_LEADER);
        assertRefused(send(b, acks, 3), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        send(b, acks, 2).result();
        assertSettlesAs(ledger, "v0", "v1", "v2");
    }

    @Test
    void missingOffsetIsNotOutOfRange() {
        deposeA(ledger);
        ledger.produce(Acks.ALL, "read from B");

        cluster.assertRefused(ledger.fetch(a, 1, 0), ErrorCode.NOT_LEADER);
        cluster.assertRefused(ledger.fetch(b, 2, 0), ErrorCode.OFFSET_OUT_OF_RANGE);
    }

    @Test
    void missingOffsetIsNotOutOfRangeForKafkasClients() {
        deposeA(ledger);
        ledger.produce(Acks.ALL, "read from B");

        assertThat(sliceFetchRefusal(a, 1)).isEqualTo(ErrorCode.NOT_LEADER);
        assertThat(sliceFetchRefusal(b, 2)).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
    }

    @Test
    void missingCommitGivesNoOlderOffset() {
        SimPartition offsets = cluster.createPartition("__consumer_offsets", COMPACTED, a, b, z);
        commitOffset(a, 5);
        deposeA(offsets);
        cluster.runFor(100);
        commitOffset(b, 6);

        assertRefused(fetchOffsets(a), ErrorCode.NOT_COORDINATOR);
        assertThat(fetchOffsets(b).result().offsets().values())
                .extracting(StoredOffset::offset)
                .containsExactly(6L);
    }

    /** With no follower in its ISR, nobody's silence tells it that it has been replaced. */
    @Test
    void coordinatorThatWasAloneInTheIsrGivesNoOlderOffset() {
        SimPartition offsets = cluster.createPartition("__consumer_offsets", COMPACTED, a, b, z);
        commitOffset(a, 5);
        List.of(b, z).forEach(SimBroker::stop);
        cluster.runFor(1_000);
        a.isolate();
        List.of(b, z).forEach(SimBroker::start);
        cluster.runUntil(() -> offsets.hasLeaderOtherThan(a) && offsets.state().hasEnoughInSync());
        cluster.runFor(1_000);
        commitOffset(offsets.leader(), 6);

        assertRefused(fetchOffsets(a), ErrorCode.NOT_COORDINATOR);
    }

    @Test
    void coordinatorThatIsAloneInTheIsrAnswersOnZooKeepersWord() {
        cluster.createPartition("__consumer_offsets", COMPACTED, a, b, z);
        commitOffset(a, 5);
        List.of(b, z).forEach(SimBroker::stop);
        cluster.runFor(1_000);

        assertThat(fetchOffsets(a).result().offsets().values())
                .extracting(StoredOffset::offset)
                .containsExactly(5L);
    }

    /** A still reaches the coordinator, and believes that its followers are only slow. */
    private void deposeA(SimPartition partition) {
        a.cutFromZooKeeper();
        b.mute(a);
        z.mute(a);
        a.pause();
        partition.moveLeaderTo(b);
        cluster.runUntil(() -> !partition.state().isr().contains(a.id()));
        a.resume();
    }

    private Outcome<AppendInfo> writeToA(SimTransactor producer, int sequence, String value) {
        return cluster.ask(reply -> producer.write(a, ledger.name(), sequence, value, reply));
    }

    private Outcome<String> commitOffset(SimTransactor producer, SimBroker to) {
        return cluster.ask(reply -> producer.commitOffset(to, "billing", orders.name(), 5, reply));
    }

    private void commitOffset(SimBroker to, long offset) {
        List<OffsetCommit> commits = List.of(new OffsetCommit(orders.name(), offset, ""));
        cluster.<String>ask(reply -> to.core().groups().commit("billing", MemberIdentity.OUTSIDER, commits, reply))
                .result();
    }

    private Outcome<FetchedOffsets> fetchOffsets(SimBroker from) {
        return cluster.ask(
                reply -> from.core().groups().fetch("billing", MemberIdentity.OUTSIDER, Optional.empty(), reply));
    }

    private ErrorCode sliceFetchRefusal(SimBroker from, long offset) {
        var outcome = cluster.resultOf(ledger.fetchFileRegion(from, offset, 1, 0));
        return ((FetchOperation.Failed<LogSlice>) outcome).failure().code();
    }

    private Outcome<AppendInfo> send(SimBroker to, Acks acks, int sequence) {
        return cluster.await(ledger.send(to, acks, idempotent(PRODUCER, 0, sequence, "v" + sequence)));
    }
}
