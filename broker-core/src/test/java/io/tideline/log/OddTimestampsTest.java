package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.cleaner.ExpiredSegments;
import io.tideline.log.format.ArrivalTimeEntry;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class OddTimestampsTest {
    private static final long MINUTE_MS = 60_000;
    private static final long YEAR_MS = 365 * 24 * 60 * MINUTE_MS;

    static LongStream tellingNoAge() {
        long now = TestBatches.TIMESTAMP;
        return LongStream.of(now * 1_000, now * 1_000_000, Long.MAX_VALUE, now + YEAR_MS, -1, -5, Long.MIN_VALUE);
    }

    static LongStream odd() {
        return LongStream.concat(tellingNoAge(), LongStream.of(0));
    }

    @ParameterizedTest
    @MethodSource("tellingNoAge")
    void recordExpiresByItsArrivalHoweverOftenTheBrokerRestarts(long timestamp) throws IOException {
        var test = TestStore.with("retention.ms=" + 10 * MINUTE_MS);
        put(test, timestamp, "v");

        for (int minute = 0; minute <= 10; minute++) {
            assertThat(test.log.expired()).isEmpty();
            passAMinuteAndRestart(test);
        }

        assertThat(test.log.retentionStartOffset()).isEqualTo(1);
    }

    @ParameterizedTest
    @MethodSource("odd")
    void segmentsRollAndAreCompactedThoughEveryTimestampIsOdd(long timestamp) throws IOException {
        var test = TestStore.with("cleanup.policy=compact", "segment.ms=" + 3 * MINUTE_MS, "min.compaction.lag.ms=1");

        for (int minute = 0; minute < 8; minute++) {
            put(test, timestamp, "v" + minute);
            passAMinuteAndRestart(test);
        }

        assertThat(test.segments()).hasSize(2);
        assertThat(test.clean()).isTrue();
        assertThat(test.values()).doesNotContain("v0", "v1", "v2").endsWith("v7");
    }

    @ParameterizedTest
    @MethodSource("odd")
    void maxCompactionLagHoldsOnAnIdleLog(long timestamp) throws IOException {
        var test = TestStore.with("cleanup.policy=compact", "max.compaction.lag.ms=" + 3 * MINUTE_MS);
        put(test, timestamp, "secret");
        put(test, timestamp, "erased");

        for (int minute = 0; minute <= 3; minute++) {
            passAMinuteAndRestart(test);
        }
        test.clean();

        assertThat(test.values()).containsExactly("erased");
    }

    @Test
    void replicasRollAtTheSamePlacesAfterARecordInMicroseconds() throws IOException {
        var leader = TestStore.with("segment.ms=1000");
        var follower = TestStore.with("segment.ms=1000");
        long now = leader.nowMs;
        for (long timestamp : new long[] {now * 1_000, now, now * 1_000_000, now + 1_001, now + 2_002}) {
            put(leader, timestamp, "v");
            leader.restart();
        }

        follower.copyFrom(leader.log);

        assertThat(leader.segments()).containsExactly(0L, 3L, 4L).isEqualTo(follower.segments());
    }

    @Test
    void recordsWithoutTimestampsDoNotGoWithALaterSegmentOfOldOnes() throws IOException {
        var test = TestStore.with("segment.bytes=1024");
        put(test, -1, "x".repeat(900));
        put(test, 0, "y".repeat(900));

        assertThat(test.log.expired()).isEmpty();
    }

    @Test
    void recordDoesNotInheritTheAgeOfOneThatATruncationRemoved() throws IOException {
        var test = TestStore.with("retention.ms=" + MINUTE_MS / 2);
        test.log.appendAsLeader(TestStore.keyed(-1, "k", "cut"), 0);
        passAMinuteAndRestart(test);

        test.log.truncateTo(0);
        test.log.appendAsLeader(TestStore.keyed(-1, "k", "new"), 1);
        test.killAndRestart();
        test.commit();

        assertThat(test.log.expired()).isEmpty();
    }

    @Test
    void logWithOrdinaryTimestampsStoresNoArrivals() throws IOException {
        var test = TestStore.with("retention.ms=" + MINUTE_MS / 2);
        put(test, test.nowMs, "v");
        passAMinuteAndRestart(test);

        assertThat(test.files()).doesNotContain(ArrivalTimeEntry.FILE_NAME);
        assertThat(test.log.expired())
                .hasValue(new ExpiredSegments(0, 1, test.log.sizeInBytes(), List.of("retention.ms=30000")));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void clockThatWasBehindForAWhileAgesNothing(boolean restarts) throws IOException {
        var test = TestStore.with("retention.ms=604800000");
        test.log.appendAsLeader(TestStore.keyed(test.nowMs, "key", "fresh"), 0);
        long trueMs = test.nowMs;

        for (long nowMs : new long[] {1_000, trueMs + 5_000}) {
            test.nowMs = nowMs;
            if (restarts) {
                test.restart();
            }
            test.commit();
            test.store.checkpoint();
            test.runBackground();
            assertThat(test.log.expired()).isEmpty();
        }
    }

    @Test
    void backfillDoesNotGetASegmentForEachRecord() throws IOException {
        var test = TestStore.with("cleanup.policy=compact", "max.compaction.lag.ms=604800000");
        for (int key = 0; key < 20; key++) {
            test.log.appendAsLeader(TestStore.keyed(0, "key " + key, "old"), 0);
            test.commit();
            test.nowMs += 15_000;
            test.log.rollIfOverdue();
        }
        assertThat(test.files()).filteredOn(name -> name.endsWith(".log")).hasSize(1);

        test.nowMs += 600_000;
        test.log.rollIfOverdue();
        assertThat(test.files()).filteredOn(name -> name.endsWith(".log")).hasSize(2);
    }

    private static void put(TestStore test, long timestamp, String value) throws IOException {
        test.log.appendAsLeader(TestStore.keyed(timestamp, "k", value), 0);
        test.commit();
    }

    private static void passAMinuteAndRestart(TestStore test) throws IOException {
        test.log.rollIfOverdue();
        test.store.checkpoint();
        test.runBackground();
        test.nowMs += MINUTE_MS;
        test.restart();
    }
}
