package io.tideline.log;

import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static io.tideline.testing.TestBatches.idempotent;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.write.AppendInfo;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class IdempotenceTest {
    // T1
    @Test
    void fiveRetriesGetTheirOffsetsFromAFormerFollowerEvenAfterARestart() throws IOException {
        var leader = TestStore.with();
        var follower = TestStore.with();
        for (int batch = 0; batch < 6; batch++) {
            leader.log.appendAsLeader(idempotent(1, 0, 2 * batch, "a", "b"), 0);
        }
        follower.copyFrom(leader.log);

        for (int round = 0; round < 2; round++) {
            for (int batch = 1; batch < 6; batch++) {
                assertThat(follower.log.appendAsLeader(idempotent(1, 0, 2 * batch, "a", "b"), 1))
                        .isEqualTo(new AppendInfo(2L * batch, 2L * batch + 2, true, OptionalLong.empty()));
            }
            assertRefused(follower, idempotent(1, 0, 0, "a", "b"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
            assertRefused(follower, idempotent(1, 0, 11, "b"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
            follower.restart();
        }
        assertThat(follower.log.endOffset()).isEqualTo(12);
    }

    // T2
    @Test
    void aTruncatedBatchIsAppendedAgainAndNotTakenForADuplicate() throws IOException {
        var test = TestStore.with("segment.bytes=1024");
        appendBatches(test, 20, "x".repeat(100));
        test.restart();

        test.log.truncateTo(7);

        assertThat(isDuplicate(test, idempotent(1, 0, 3, "x"), 2)).isTrue();
        assertThat(test.log.appendAsLeader(idempotent(1, 0, 7, "x"), 2))
                .isEqualTo(new AppendInfo(7, 8, false, OptionalLong.empty()));
    }

    // T2
    @Test
    void afterAnyCutsExactlyTheLastFiveBatchesThatStayAreDuplicates() throws IOException {
        for (int first = 0; first <= 12; first++) {
            for (int second = 0; second <= 7; second++) {
                var test = TestStore.with();
                appendBatches(test, 25, "x");
                int end = 25 - first - second;

                test.log.truncateTo(25 - first);
                test.log.truncateTo(end);

                for (int sequence = end - 5; sequence < end; sequence++) {
                    assertThat(test.log.appendAsLeader(idempotent(1, 0, sequence, "x"), 1))
                            .isEqualTo(new AppendInfo(sequence, sequence + 1L, true, OptionalLong.empty()));
                }
                assertRefused(test, idempotent(1, 0, end - 6, "x"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
                assertThat(test.log.appendAsLeader(idempotent(1, 0, end, "x"), 1))
                        .isEqualTo(new AppendInfo(end, end + 1L, false, OptionalLong.empty()));
            }
        }
    }

    @Test
    void cuttingAllOfAnEpochBringsTheOneBeforeBack() throws IOException {
        var test = TestStore.with();
        appendBatches(test, 10, "old");
        test.log.appendAsLeader(idempotent(1, 1, 0, "new"), 0);

        test.log.truncateTo(10);

        assertThat(isDuplicate(test, idempotent(1, 0, 9, "old"), 1)).isTrue();
    }

    @Test
    void cuttingTheBatchesInFlightDoesNotReadTheSegment() throws IOException {
        var test = TestStore.with();
        appendBatches(test, 2_000, "x".repeat(1_000));

        long before = test.disk.bytesRead();
        test.log.truncateTo(1_995);

        assertThat(test.disk.bytesRead() - before).isLessThan(test.log.sizeInBytes() / 20);
    }

    // T3
    @Test
    void aStrangerBeginsAtZeroOrWithABatchThatItSendsAgain() throws IOException {
        var test = TestStore.with();

        assertRefused(test, idempotent(1, 0, 1, "second"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        test.log.appendAsLeader(idempotent(1, 0, 0, "first"), 9);
        assertRefused(test, idempotent(2, 0, Integer.MAX_VALUE, "stranger"), ErrorCode.UNAVAILABLE);
        test.log.appendAsLeader(idempotent(2, 0, Integer.MAX_VALUE, "stranger"), 9);
        test.log.appendAsLeader(idempotent(2, 0, 0, "wrapped"), 9);

        assertThat(test.values()).containsExactly("first", "stranger", "wrapped");
    }

    @Test
    void aStrangersBatchThatOvertookAnotherWaitsForIt() throws IOException {
        var test = TestStore.with();

        assertRefused(test, idempotent(1, 0, 41, "b"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertRefused(test, idempotent(1, 0, 40, "a"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertRefused(test, idempotent(1, 0, 41, "b"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertRefused(test, idempotent(1, 0, 41, "b"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        test.log.appendAsLeader(idempotent(1, 0, 40, "a"), 9);
        test.log.appendAsLeader(idempotent(1, 0, 41, "b"), 9);

        assertThat(isDuplicate(test, idempotent(1, 0, 40, "a"), 9)).isTrue();
        assertThat(test.values()).containsExactly("a", "b");
    }

    @Test
    void aStrangerWithALongRetryBackoffGetsInAndAnAbandonedBatchHoldsUpNoOther() throws IOException {
        var test = TestStore.with();
        assertRefused(test, idempotent(1, 0, 40, "abandoned"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        test.uptimeMs += Duration.ofMinutes(1).toMillis();
        assertRefused(test, idempotent(1, 0, 41, "b"), ErrorCode.OUT_OF_ORDER_SEQUENCE);

        test.uptimeMs += Duration.ofMinutes(5).toMillis();
        test.store.checkpoint();
        test.log.appendAsLeader(idempotent(1, 0, 41, "b"), 9);

        assertThat(test.values()).containsExactly("b");
    }

    @Test
    void aStrangersAttemptInAnEarlierLeaderEpochDoesNotCount() throws IOException {
        var test = TestStore.with();
        assertRefused(test, idempotent(1, 0, 41, "b"), ErrorCode.OUT_OF_ORDER_SEQUENCE);

        assertThatThrownBy(() -> test.log.appendAsLeader(idempotent(1, 0, 41, "b"), 10))
                .hasMessageContaining("Retry in order");
        assertThat(test.log.appendAsLeader(idempotent(1, 0, 41, "b"), 10).baseOffset())
                .isZero();
    }

    @Test
    void aNewEpochStartsAtZeroAndFencesTheOld() throws IOException {
        var test = TestStore.with();
        test.log.appendAsLeader(idempotent(1, 0, 0, "old"), 0);

        assertRefused(test, idempotent(1, 1, 1, "new"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertThat(isDuplicate(test, idempotent(1, 1, 0, "new"), 0)).isFalse();
        assertRefused(test, idempotent(1, 0, 1, "old"), ErrorCode.STALE_PRODUCER_EPOCH);
    }

    @Test
    void aProducerExpiresByTheBrokersClockAndNotByItsTimestamps() throws IOException {
        var test = TestStore.with();
        test.nowMs += Duration.ofDays(400).toMillis();
        test.log.appendAsLeader(idempotent(1, 0, 0, "an old event"), 0);

        test.store.checkpoint();
        assertRefused(test, idempotent(1, 0, 9, "gap"), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        test.nowMs += Duration.ofHours(25).toMillis();
        test.store.checkpoint();

        assertRefused(test, idempotent(1, 0, 9, "gap"), ErrorCode.UNAVAILABLE);
        assertThat(test.log.appendAsLeader(idempotent(1, 0, 9, "gap"), 9).baseOffset())
                .isEqualTo(1);
    }

    private static void assertRefused(TestStore test, ByteBuffer batch, ErrorCode code) {
        assertFailsWith(code, () -> test.log.appendAsLeader(batch, 9));
    }

    private static void appendBatches(TestStore test, int count, String value) throws IOException {
        for (int sequence = 0; sequence < count; sequence++) {
            test.log.appendAsLeader(idempotent(1, 0, sequence, value), 0);
        }
    }

    private static boolean isDuplicate(TestStore test, ByteBuffer batch, int leaderEpoch) throws IOException {
        return test.log.appendAsLeader(batch, leaderEpoch).duplicate();
    }
}
