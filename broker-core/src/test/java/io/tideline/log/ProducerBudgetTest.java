package io.tideline.log;

import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static io.tideline.testing.TestBatches.idempotent;
import static io.tideline.testing.TestBatches.transactional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.format.SnapshotEntry;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.ProducerMemory;
import io.tideline.log.producer.ProducerStateManager;
import io.tideline.log.producer.SnapshotDraft;
import io.tideline.log.producer.UnknownProducerException;
import io.tideline.log.write.AppendInfo;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** More producers come than a broker has memory for. */
class ProducerBudgetTest {
    private static final long BUDGET = 64 << 10;
    private static final long WINDOW_MS = ProducerMemory.DEFAULT_RETRY_WINDOW.toMillis();
    private static final int MANY = 2_000;
    private static final long NEWCOMER = 1_000_000;

    @Test
    void newProducersAreRefusedAndThoseThatCameBeforeGoOn() throws IOException {
        var test = TestStore.withProducerBudget(BUDGET);
        int admitted = fill(test.log);
        test.store.checkpoint();

        assertNoRoom(test.log, idempotent(NEWCOMER, 0, 0, "new"));
        assertNoRoom(test.log, transactional(NEWCOMER + 1, 0, 0, "new"));
        assertThat(admitted).isGreaterThan(100);
        for (int id = 0; id < admitted; id++) {
            assertThat(isDuplicate(test.log, id, 0)).isTrue();
            assertThat(isDuplicate(test.log, id, 1)).isFalse();
        }
        assertThat(test.log.endOffset()).isEqualTo(2L * admitted);
        assertThat(memory(test).usedBytes()).isLessThan(BUDGET);
        assertThat(memory(test).refusals()).isEqualTo(3);
    }

    @Test
    void onlyTimeThatHasReallyPassedMakesRoom() throws IOException {
        var test = TestStore.withProducerBudget(BUDGET);
        fill(test.log);
        test.nowMs += Duration.ofHours(5).toMillis();
        test.uptimeMs += WINDOW_MS;
        test.store.checkpoint();
        assertNoRoom(test.log, idempotent(NEWCOMER, 0, 0, "new"));
        assertThat(isDuplicate(test.log, 0, 0)).isTrue();

        test.uptimeMs++;
        test.store.checkpoint();

        assertThat(isDuplicate(test.log, NEWCOMER, 0)).isFalse();
        assertThat(test.log.knowsProducer(0))
                .as("the one that has just retried")
                .isTrue();
        assertThat(test.log.knowsProducer(1)).isFalse();
        assertThat(test.log.knowsProducer(100)).as("one that need not go").isTrue();
    }

    @Test
    void aBatchCannotOvertakeTheRefusedOneBeforeIt() throws IOException {
        var test = TestStore.withProducerBudget(BUDGET);
        fill(test.log);
        test.uptimeMs += WINDOW_MS + 1;
        assertNoRoom(test.log, idempotent(NEWCOMER, 0, 0, ""));
        test.store.checkpoint();

        assertFailsWith(ErrorCode.UNAVAILABLE, () -> isDuplicate(test.log, NEWCOMER, 1))
                .hasMessageContaining("may have overtaken an earlier batch");
        assertThat(isDuplicate(test.log, NEWCOMER, 0)).isFalse();
        assertThat(isDuplicate(test.log, NEWCOMER, 1)).isFalse();
    }

    @Test
    void otherPartitionsStillTakeNewProducersAndInternalOnesRefuseNone() throws IOException {
        var test = TestStore.withProducerBudget(BUDGET);
        Log neighbour = open(test, "neighbour");
        Log offsets = open(test, TopicNames.OFFSETS);
        fill(test.log);

        for (int id = 0; id < 20; id++) {
            assertThat(isDuplicate(neighbour, id, 0)).isFalse();
        }
        assertThat(fill(offsets)).isEqualTo(MANY);
        assertThat(memory(test).usedBytes()).isLessThanOrEqualTo(BUDGET);
        assertThat(isDuplicate(neighbour, 0, 0)).isTrue();
    }

    @Test
    void aDeletedLogGivesItsMemoryBack() throws IOException {
        var test = TestStore.withProducerBudget(BUDGET);
        fill(test.log);

        test.store.delete(TestStore.ORDERS);

        assertThat(memory(test).usedBytes()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"copied", "restarted", "killed", "truncated"})
    void aReplicaWithLessMemoryThanItsLeaderStoresNoRetryTwice(String history) throws IOException {
        var leader = TestStore.with();
        fill(leader.log);
        var replica = TestStore.withProducerBudget(BUDGET, "segment.bytes=50000");
        replica.copyFrom(leader.log);
        switch (history) {
            case "restarted" -> replica.restart();
            case "killed" -> replica.killAndRestart();
            case "truncated" -> replica.log.truncateTo(MANY - 1);
            default -> assertThat(memory(replica).drops()).isPositive();
        }
        long end = replica.log.endOffset();

        assertThat(memory(replica).usedBytes()).isBetween(BUDGET / 2, BUDGET);
        for (long id = 0; id < end; id++) {
            if (replica.log.knowsProducer(id)) {
                assertThat(isDuplicate(replica.log, id, 0)).isTrue();
            } else {
                assertThat(afterLookup(replica, idempotent(id, 0, 0, "")).baseOffset())
                        .isEqualTo(id);
            }
        }
        assertThat(replica.log.endOffset()).isEqualTo(end);
    }

    @Test
    void anOldLogKeepsNoNewProducerOut() throws IOException {
        var replica = replicaThatDropped();
        replica.nowMs += 2 * WINDOW_MS;
        replica.restart();

        assertThat(isDuplicate(replica.log, NEWCOMER, 0)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"cleanup.policy=delete", "message.timestamp.type=LogAppendTime"})
    void aNewLeaderFindsTheRetryOfAProducerThatItHasNotHeardForHours(String setting) throws IOException {
        var leader = TestStore.with(setting);
        fill(leader.log);
        var replica = TestStore.withProducerBudget(BUDGET, setting);
        replica.copyFrom(leader.log);

        for (int id : List.of(0, 1_500, 1_700)) {
            pass(replica, 12 * WINDOW_MS);
            assertThat(replica.log.knowsProducer(id)).isFalse();
            assertThat(afterLookup(replica, idempotent(id, 0, 0, "")).baseOffset())
                    .isEqualTo(id);
            replica.killAndRestart();
        }
        assertThat(replica.log.endOffset()).isEqualTo(MANY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"LogAppendTime", "CreateTime"})
    void aRetryIsFoundThoughItsOriginalWasStoredWithAMuchEarlierTime(String typeAtRetry) throws IOException {
        var leader = TestStore.with("message.timestamp.type=LogAppendTime");
        leader.nowMs -= Duration.ofHours(5).toMillis();
        fill(leader.log);
        var replica = TestStore.withProducerBudget(BUDGET, "message.timestamp.type=" + typeAtRetry);
        replica.copyFrom(leader.log);

        assertThat(afterLookup(replica, idempotent(7, 0, 0, "")).baseOffset()).isEqualTo(7);
    }

    @Test
    void aProducerAmongTheDroppedIdsGetsInAfterOneLookupAndItsRetriesAreFound() throws IOException {
        var replica = replicaThatDropped();
        pass(replica, WINDOW_MS + 1);

        assertThat(afterLookup(replica, idempotent(5, 1, 0, "")).baseOffset()).isEqualTo(MANY);
        assertThat(afterLookup(replica, idempotent(6, 0, 0, "")).duplicate()).isTrue();
        assertThatThrownBy(() -> isDuplicate(replica.log, 6, 1)).hasMessageContaining("being searched");
        replica.runBackground();
        assertGoesOn(replica.log, 6);
        assertThat(isDuplicate(replica.log, 6, 1)).isTrue();
        assertThat(afterLookup(replica, idempotent(6, 0, 0, "")).baseOffset()).isEqualTo(6);
    }

    @Test
    void aLookupOfANewBatchReadsNoOldOnes() throws IOException {
        var replica = replicaThatDropped();
        pass(replica, WINDOW_MS + 1);
        long before = replica.disk.bytesRead();

        ByteBuffer fresh = new BatchBuilder(0)
                .append(replica.nowMs, null, new byte[1], List.of())
                .build(Compression.NONE, 5, 1, 0);

        assertThat(afterLookup(replica, fresh).duplicate()).isFalse();
        assertThat(replica.disk.bytesRead()).isEqualTo(before);
    }

    @Test
    void aTruncationVoidsTheAnswersOfLookups() throws IOException {
        var replica = replicaThatDropped();
        assertThatThrownBy(() -> isDuplicate(replica.log, 100, 0)).hasMessageContaining("being searched");
        replica.runBackground();

        replica.log.truncateTo(50);

        assertThat(replica.log.appendAsLeader(idempotent(100, 0, 0, ""), 0).baseOffset())
                .isEqualTo(50);
    }

    @Test
    void lookupsAreBoundedAndAllGetTheirTurn() throws IOException {
        var replica = replicaThatDropped();
        for (int id = 0; id < 100; id++) {
            ByteBuffer retry = idempotent(id, 0, 0, "");
            assertThatThrownBy(() -> replica.log.appendAsLeader(retry, 0)).hasMessageContaining("being searched");
        }
        assertThat(replica.log.parts.producers.state().unansweredLookups()).hasSizeBetween(1, 30);

        for (int sweep = 0; sweep < 3; sweep++) {
            pass(replica, 61_000);
        }
        assertThat(afterLookup(replica, idempotent(99, 0, 0, "")).baseOffset()).isEqualTo(99);
    }

    @Test
    void droppedProducersExpireLikeOthers() throws IOException {
        var replica = replicaThatDropped();
        pass(replica, replica.config.producerExpirationMs() + 1);

        assertThat(isDuplicate(replica.log, 0, 0)).isFalse();
    }

    @Test
    void aSnapshotHoldsTheStateAtItsRollThoughItIsCopiedLater() throws IOException {
        var test = TestStore.with();
        fill(test.log);
        ProducerStateManager state = test.log.parts.producers.state();
        List<SnapshotEntry> atRoll = state.complete(state.beginSnapshot()).orElseThrow();
        SnapshotDraft superseded = state.beginSnapshot();
        SnapshotDraft draft = state.beginSnapshot();

        for (int id = MANY + 10; id >= 0; id -= 2) {
            test.log.appendAsLeader(idempotent(id, 1, 0, ""), 0);
            state.forgetQuietSince(id == 1_500 ? Long.MAX_VALUE : 0);
        }

        assertThat(state.complete(superseded)).isEmpty();
        assertThat(state.complete(draft).orElseThrow().stream()
                        .sorted(Comparator.comparingLong(SnapshotEntry::producerId)))
                .hasSize(MANY)
                .isEqualTo(atRoll);
    }

    @Test
    void recoveryFromASnapshotThatWasCopiedBesideAppendsLeavesOutWhatThePowerLossTook() throws IOException {
        var test =
                TestStore.with("segment.bytes=" + MANY * idempotent(0, 0, 0, "").remaining());
        fill(test.log);
        List<ActiveProducer> atRoll = test.log.producers();
        for (int id = MANY - 1; id >= 0; id -= 3) {
            test.log.appendAsLeader(idempotent(id, 0, 1, ""), 0);
        }
        test.runBackground();
        assertThat(test.segments()).containsExactly(0L, (long) MANY);
        assertThat(test.files()).contains("%020d.snapshot".formatted(MANY));

        test.disk.kill();
        test.shrink(test.segment(MANY), 0);
        test.start();

        assertThat(test.log.producers()).isEqualTo(atRoll);
        assertThat(isDuplicate(test.log, MANY - 1, 0)).isTrue();
        assertThat(isDuplicate(test.log, MANY - 1, 1)).isFalse();
    }

    @Test
    void aProducerWhoseRetriesAreRefusedIsNotForgotten() throws IOException {
        var test = TestStore.withProducerBudget(BUDGET);
        fill(test.log);
        for (int round = 0; round < 3; round++) {
            test.log.noteRefusal(idempotent(0, 0, 0, ""));
            pass(test, WINDOW_MS / 2);
        }

        assertThat(test.log.knowsProducer(1)).isFalse();
        assertThat(isDuplicate(test.log, 0, 0)).isTrue();
    }

    private static TestStore replicaThatDropped() throws IOException {
        var leader = TestStore.with();
        fill(leader.log);
        var replica = TestStore.withProducerBudget(BUDGET);
        replica.copyFrom(leader.log);
        return replica;
    }

    private static void pass(TestStore test, long ms) throws IOException {
        test.uptimeMs += ms;
        test.nowMs += ms;
        test.store.checkpoint();
        test.runBackground();
    }

    /** Returns how many producers it took, of {@link #MANY}. */
    private static int fill(Log log) throws IOException {
        for (int id = 0; id < MANY; id++) {
            try {
                log.appendAsLeader(idempotent(id, 0, 0, ""), 0);
            } catch (ApiException refused) {
                assertThat(refused.code()).isEqualTo(ErrorCode.UNAVAILABLE);
                return id;
            }
        }
        return MANY;
    }

    private static Log open(TestStore test, String topic) throws IOException {
        return test.store.open(new PartitionName(topic, 0), TestStore.TOPIC_ID, test.config);
    }

    private static ProducerMemory memory(TestStore test) {
        return test.store.producerMemory();
    }

    private static boolean isDuplicate(Log log, long producerId, int sequence) throws IOException {
        return log.appendAsLeader(idempotent(producerId, 0, sequence, ""), 0).duplicate();
    }

    private static AppendInfo afterLookup(TestStore test, ByteBuffer batch) throws IOException {
        assertFailsWith(ErrorCode.UNAVAILABLE, () -> test.log.appendAsLeader(batch, 0))
                .hasMessageContaining("being searched");
        test.runBackground();
        return test.log.appendAsLeader(batch, 0);
    }

    /** Like any unknown producer above sequence 0, it gets in with its second attempt. */
    private static void assertGoesOn(Log log, long producerId) throws IOException {
        assertThatThrownBy(() -> isDuplicate(log, producerId, 1)).isInstanceOf(UnknownProducerException.class);
        assertThat(isDuplicate(log, producerId, 1)).isFalse();
    }

    private static void assertNoRoom(Log log, ByteBuffer batch) {
        assertFailsWith(ErrorCode.UNAVAILABLE, () -> log.appendAsLeader(batch, 0))
                .hasMessageContaining("producer_state memory budget of 64 KiB");
    }
}
