package io.tideline.sim;

import static io.tideline.coordinator.transaction.Protocol.V2;
import static io.tideline.testing.TestBatches.idempotent;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.Appended;
import io.tideline.replication.Acks;
import io.tideline.v1.ErrorCode;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A leader that has not heard of its successor sends producers on, and does not judge them by what its log lacks. */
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

    @Test
    void missingBatchIsNoGap() {
        send(a, 0).result();
        deposeA(ledger);
        send(b, 1).result();

        assertRefused(send(a, 2), ErrorCode.NOT_LEADER);

        assertRefused(send(b, 3), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        send(b, 2).result();
        assertSettlesAs(ledger, "v0", "v1", "v2");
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

    private Outcome<Appended> writeToA(SimTransactor producer, int sequence, String value) {
        return await(reply -> producer.write(a, ledger.name(), sequence, value, reply));
    }

    private Outcome<String> commitOffset(SimTransactor producer, SimBroker to) {
        return await(reply -> producer.commitOffset(to, "billing", orders.name(), 5, reply));
    }

    private Outcome<Appended> send(SimBroker to, int sequence) {
        return cluster.await(ledger.send(to, Acks.ALL, idempotent(PRODUCER, 0, sequence, "v" + sequence)));
    }
}
