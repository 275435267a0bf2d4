package io.tideline.sim;

import static io.tideline.coordinator.transaction.TransactionVersion.V2;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.log.Log;
import io.tideline.replication.Acks;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Only "ledger" has {@code flush.messages=1}. The internal topics have the default. */
class CoordinatorFlushTest extends TransactionStory {
    private static final String GROUP = "billing";

    private final SimPartition offsets = cluster.createPartition("__consumer_offsets", COMPACTED, x, y, z);
    private final SimPartition ledger = cluster.createPartition("ledger", Map.of("flush.messages", "1"), a, b);

    @Test
    void commitWaitsForEveryReplicasFsyncOnlyIfItsTopicFlushes() {
        z.process().stallDisk();
        cluster.resultOf(startCommit(orders));

        assertWaitsForDiskOf(z, startCommit(ledger));

        assertFlushedEverywhere(offsets);
    }

    @Test
    void commitWaitsForTheCoordinatorsOwnFsyncToo() {
        x.process().stallDisk();

        assertWaitsForDiskOf(x, startCommit(ledger));
    }

    @Test
    void commitInATransactionWaitsForTheFsync() {
        SimTransactor producer = init(V2);
        add(producer, offsets);
        z.process().stallDisk();

        assertWaitsForDiskOf(z, Outcome.<String>of(reply -> producer.commitOffset(x, GROUP, ledger.name(), 7, reply)));

        assertFlushedEverywhere(offsets);
    }

    @Test
    void transactionOnOtherTopicsWaitsForNoFsync() {
        SimTransactor producer = init(V2);
        cluster.brokers().forEach(broker -> broker.process().stallDisk());

        write(producer, orders, 0, "paid");
        commit(producer);
        cluster.runFor(100);

        assertThat(state()).isEqualTo(TransactionState.COMMITTED);
    }

    @Test
    void newEpochAndFirstWriteWaitForTheTransactionLogsFsync() {
        z.process().stallDisk();
        Outcome<ProducerEpoch> epoch = Outcome.of(reply -> SimTransactor.init(x, ID, TIMEOUT_MS, reply));
        assertWaitsForDiskOf(z, epoch);

        z.process().stallDisk();
        assertWaitsForDiskOf(z, startWrite(new SimTransactor(ID, epoch.result(), V2), ledger, 0, "debit"));
    }

    @Test
    void noMarkerPrecedesTheFsyncOfTheDecisionEvenUnderANewCoordinator() {
        SimTransactor producer = init(V2);
        write(producer, ledger, 0, "debit");
        z.process().stallDisk();

        Outcome<ProducerEpoch> ended = Outcome.of(reply -> producer.end(x, true, reply));
        cluster.runFor(300);
        assertThat(ended.isDone()).isFalse();
        transactionLog.moveLeaderTo(y);
        cluster.runFor(300);
        assertThat(transcriptOf(ledger)).containsExactly("debit");

        z.process().resumeDisk();
        assertSettlesAs(ledger, "debit", "COMMIT");
    }

    @Test
    void transactionIsOverOnlyOnceItsMarkersOnOtherTopicsAreFsyncedToo() {
        SimPartition audit = cluster.createPartition("audit", Map.of(), a, b);
        SimTransactor producer = init(V2);
        write(producer, ledger, 0, "debit");
        write(producer, audit, 0, "debited");

        commit(producer);
        cluster.runFor(100);

        assertThat(state()).isEqualTo(TransactionState.COMMITTED);
        assertFlushedEverywhere(audit);
    }

    @Test
    void replicaJoinsTheIsrOnlyOnceItHasFsyncedWhatItCopied() {
        SimPartition audit = cluster.createPartition("audit", Map.of(), x, y, z);
        z.stop();
        audit.produce(Acks.ALL, "missed");

        z.start();
        cluster.runUntil(() -> audit.state().isr().contains(z.id()));

        assertThat(audit.logOn(z).orElseThrow().flushedOffset()).isEqualTo(1);
    }

    private Outcome<String> startCommit(SimPartition of) {
        return Outcome.of(reply -> x.core()
                .groups()
                .commit(GROUP, MemberIdentity.OUTSIDER, List.of(new OffsetCommit(of.name(), 7, "")), reply));
    }

    private void assertWaitsForDiskOf(SimBroker stalled, Outcome<?> request) {
        cluster.runFor(500);
        assertThat(request.isDone()).as("%s", request).isFalse();

        stalled.process().resumeDisk();
        cluster.runFor(50);
        assertThat(request.succeeded()).as("%s", request).isTrue();
    }

    private void assertFlushedEverywhere(SimPartition partition) {
        assertThat(partition.state().isr())
                .map(id -> partition.logOn(cluster.broker(id)).orElseThrow())
                .map(Log::flushedOffset)
                .containsOnly(partition.leadersLog().endOffset());
    }
}
