package io.tideline.log;

import static io.tideline.testing.TestBatches.idempotent;
import static io.tideline.testing.TestBatches.transactional;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.format.FileKind;
import io.tideline.log.producer.ProducerStateManager;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.model.ApiException;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class TransactionsTest {
    private static final String[] COMPACTED = {
        "segment.bytes=1024", "cleanup.policy=compact", "delete.retention.ms=0", "min.cleanable.dirty.ratio=0"
    };
    private static final long PRODUCER = 0;

    @Test
    void producerInATransactionIsNeverForgotten() throws IOException {
        var test = TestStore.withProducerBudget(64 << 10);
        test.log.appendAsLeader(transactional(PRODUCER, 0, 0, "aborted"), 0);

        for (int id = 1; id <= 1_000; id++) {
            test.log.parts.producers.state().apply(BatchView.of(idempotent(id, 0, 0, "other")), test.nowMs);
        }
        assertThat(test.log.knowsProducer(1)).isFalse();
        test.nowMs += TimeUnit.DAYS.toMillis(2);
        test.store.checkpoint();
        assertThat(test.log.producers()).hasSize(1);

        abort(test);
        test.append(0, "plain");
        test.commit();
        assertThat(test.committedValues()).containsExactly("plain");
    }

    @Test
    void openTransactionsAreBounded() throws IOException {
        var test = TestStore.with();
        for (int id = 0; id < ProducerStateManager.MAX_OPEN_TRANSACTIONS; id++) {
            test.log.appendAsLeader(transactional(id, 0, 0, "open"), 0);
        }
        ByteBuffer oneMore = transactional(ProducerStateManager.MAX_OPEN_TRANSACTIONS, 0, 0, "one more");

        assertThatThrownBy(() -> test.log.appendAsLeader(oneMore, 0)).hasMessageContaining("10000 open transactions");
        test.log.appendAsLeader(transactional(PRODUCER, 0, 1, "goes on"), 0);
        abort(test);
        assertThat(test.log.appendAsLeader(oneMore, 0).duplicate()).isFalse();
    }

    @Test
    void transactionWhoseBeginningWasTrimmedStaysHiddenAndThenLetsGo() throws IOException {
        var test = TestStore.with("segment.bytes=1024");
        test.log.appendAsLeader(transactional(PRODUCER, 0, 0, "aborted"), 0);
        test.fill(0, 20);
        test.log.appendAsLeader(transactional(PRODUCER, 0, 1, "aborted"), 0);
        test.append(0, "plain");
        test.commit();
        test.log.advanceStartOffset(21);
        test.runBackground();
        test.restart();
        assertThat(test.segments()).doesNotContain(0L);
        assertThat(test.log.lastStableOffset()).isEqualTo(21);

        abort(test);
        test.commit();

        assertThat(test.log.lastStableOffset()).isEqualTo(test.log.endOffset());
        assertThat(test.committedValues()).containsExactly("plain");
    }

    @Test
    void indexThatGoesBadUnderARunningBrokerIsRebuilt() throws IOException {
        var test = TestStore.with("segment.bytes=1024");
        List<String> plain = abortAmongFiller(test);
        test.restart();
        Path index = test.folder.file(FileKind.TRANSACTION_INDEX, 0);
        ByteBuffer sound = test.disk.readAll(index);

        test.disk.replace(index, ByteBuffer.allocate(sound.remaining()));

        assertThat(test.committedValues()).isEqualTo(plain);
        test.store.checkpoint();
        test.runBackground();
        assertThat(test.disk.readAll(index)).isEqualTo(sound);
    }

    @Test
    void abortsThatCannotBeLearntStopCommittedReadsUntilTheRepair() throws IOException {
        var leader = TestStore.with("segment.bytes=1024");
        List<String> plain = abortAmongFiller(leader);
        var test = TestStore.with("segment.bytes=1024");
        test.copyFrom(leader.log);
        test.commit();
        test.stop();
        test.disk.delete(test.folder.file(FileKind.TRANSACTION_INDEX, 0));
        test.shrink(test.segment(0), 100);
        test.start();

        assertThatThrownBy(test::committedValues)
                .isInstanceOf(ApiException.class)
                .hasMessageContaining("damaged");

        test.log.setAsideDamage();
        test.copyFrom(leader.log);
        test.commit();
        assertThat(test.committedValues()).isEqualTo(plain);
    }

    // S6
    @Test
    void repairKeepsNoTransactionWhoseMarkerTheOthersHaveDropped() throws IOException {
        var leader = TestStore.with(COMPACTED);
        leader.log.appendAsLeader(transactional(PRODUCER, 0, 0, "aborted"), 0);
        leader.fill(0, 8);
        abort(leader);
        leader.fill(0, 20);
        leader.log.appendAsLeader(idempotent(PRODUCER, 1, 0, "plain"), 0);
        var follower = TestStore.with(COMPACTED);
        follower.copyFrom(leader.log);
        for (TestStore test : List.of(follower, leader, leader)) {
            test.commit();
            test.log.setTombstoneHorizon(Math.min(leader.log.cleanedOffset(), follower.log.cleanedOffset()));
            assertThat(test.clean()).isTrue();
        }

        follower.shrink(follower.segment(follower.segments().get(1)), 100);
        follower.scrub();
        assertThat(follower.log.corruption()).isPresent();
        follower.log.setAsideDamage();
        follower.copyFrom(leader.log);
        follower.commit();

        assertThat(follower.log.lastStableOffset()).isEqualTo(leader.log.endOffset());
        assertThat(follower.committedValues()).isEqualTo(leader.committedValues());
    }

    @Test
    void newReplicaThatChangesLeadersKeepsNoSupersededTransactionOpen() throws IOException {
        var ahead = TestStore.with(COMPACTED);
        var behind = TestStore.with(COMPACTED);
        supersedeACommitOnlyOn(ahead, behind);
        compact(ahead, behind);
        compact(ahead, behind);

        var fresh = TestStore.with(COMPACTED);
        fresh.log.appendAsFollower(TestStore.bytes(behind.log, 0, 1));
        fresh.copyFrom(ahead.log);
        fresh.commit();

        assertThat(fresh.log.lastStableOffset()).isEqualTo(ahead.log.endOffset());
    }

    @Test
    void commitMarkerGoesOnceEveryReplicaHasDroppedItsRecords() throws IOException {
        var ahead = TestStore.with(COMPACTED);
        var behind = TestStore.with(COMPACTED);
        supersedeACommitOnlyOn(ahead, behind);
        compact(ahead, behind);
        assertThat(hasMarker(ahead)).isTrue();

        compact(behind, ahead);
        compact(ahead, behind);
        compact(ahead, behind);

        assertThat(hasMarker(ahead)).isFalse();
    }

    /** Both replicas have compacted past the marker, but only one as far as the record that supersedes the transaction. */
    private static void supersedeACommitOnlyOn(TestStore ahead, TestStore behind) throws IOException {
        var records = new BatchBuilder(0)
                .append(TestBatches.TIMESTAMP, "k".getBytes(UTF_8), "old".getBytes(UTF_8), List.of());
        ahead.log.appendAsLeader(records.buildTransactional(Compression.NONE, PRODUCER, 0, 0), 0);
        ahead.log.appendMarker(new TransactionEnd(PRODUCER, (short) 1, 0, true, true), 0);
        ahead.log.appendAsLeader(idempotent(PRODUCER, 1, 0, "plain"), 0);
        compact(behind, ahead);
        ahead.log.appendAsLeader(TestStore.keyed(TestBatches.TIMESTAMP, "k", "new"), 0);
        compact(ahead, behind);
        assertThat(TestStore.values(behind.log)).contains("old");
        assertThat(TestStore.values(ahead.log)).doesNotContain("old");
    }

    /** Gives both replicas some more segments, and compacts one of them. */
    private static void compact(TestStore replica, TestStore other) throws IOException {
        TestStore longer = replica.log.endOffset() > other.log.endOffset() ? replica : other;
        longer.fill(0, 14);
        (longer.equals(replica) ? other : replica).copyFrom(longer.log);
        replica.commit();
        replica.runBackground();
        replica.log.setTombstoneHorizon(Math.min(replica.log.cleanedOffset(), other.log.cleanedOffset()));
        assertThat(replica.clean()).isTrue();
    }

    private static boolean hasMarker(TestStore test) throws IOException {
        return TestStore.chunks(test.log, 1).stream()
                .anyMatch(batch -> BatchView.of(batch).isControl());
    }

    private static List<String> abortAmongFiller(TestStore test) throws IOException {
        test.log.appendAsLeader(transactional(PRODUCER, 0, 0, "aborted"), 0);
        abort(test);
        List<String> plain = test.fill(0, 20);
        test.commit();
        return plain;
    }

    private static void abort(TestStore test) throws IOException {
        test.log.appendMarker(new TransactionEnd(PRODUCER, (short) 1, 0, false, true), 0);
    }
}
