package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.Throttle;
import io.tideline.log.config.BrokerClock;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.manager.LogManager;
import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

/** A log on a broker that has two clocks to go by, of which one is wrong. */
class DisagreeingClocksTest {
    private static final long HOUR_MS = 3_600_000;
    private static final long YEAR_MS = 365 * 24 * HOUR_MS;

    private final SimDisk disk = new SimDisk();
    private final TwoClocks clock = new TwoClocks();
    private LogManager store;
    private Log log;

    @Test
    void retentionNeitherRunsAheadNorStops() throws IOException {
        open("retention.ms=" + HOUR_MS);
        put("k", "v");
        clock.aheadMs = YEAR_MS;
        assertThat(log.expired()).isEmpty();

        clock.aheadMs = 0;
        clock.behindMs = YEAR_MS;
        clock.uptimeMs += HOUR_MS + 1;

        assertThat(log.retentionStartOffset()).isEqualTo(1);
    }

    @Test
    void appendTimeThatIsALittleAheadDoesNotDelayRetention() throws IOException {
        open("retention.ms=1000", "message.timestamp.type=LogAppendTime");
        clock.aheadMs = HOUR_MS / 2;
        put("k", "v");
        clock.aheadMs = 0;
        assertThat(log.expired()).isEmpty();

        clock.uptimeMs += 1_001;

        assertThat(log.retentionStartOffset()).isEqualTo(1);
    }

    @Test
    void minCompactionLagIsKept() throws IOException {
        open("cleanup.policy=compact", "min.compaction.lag.ms=" + HOUR_MS, "max.compaction.lag.ms=" + 2 * HOUR_MS);
        put("k", "old");
        put("k", "new");

        clock.aheadMs = YEAR_MS;
        compact();

        assertThat(TestStore.values(log)).containsExactly("old", "new");
    }

    @Test
    void tombstoneGoesNeitherEarlyNorAYearLate() throws IOException {
        open("cleanup.policy=compact", "max.compaction.lag.ms=1", "delete.retention.ms=" + HOUR_MS);
        put("early", null);
        clock.uptimeMs++;
        compact();
        clock.aheadMs = YEAR_MS;
        put("late", null);
        compact();
        assertThat(recordCount()).isEqualTo(2);

        clock.aheadMs = 0;
        for (int round = 0; round < 2; round++) {
            clock.uptimeMs += HOUR_MS;
            compact();
        }

        assertThat(recordCount()).isZero();
    }

    @Test
    void producerIsRememberedThoughRecoveryStampedItAYearAgo() throws IOException {
        open();
        var batch = new BatchBuilder(0).append(clock.trueMs(), null, new byte[1], List.of());
        log.appendAsLeader(batch.build(Compression.NONE, 7, 0, 0), 0);
        disk.kill();
        clock.aheadMs = -YEAR_MS;
        open();

        clock.aheadMs = 0;
        store.checkpoint();
        assertThat(log.knowsProducer(7)).isTrue();

        clock.uptimeMs += 25 * HOUR_MS;
        store.checkpoint();
        assertThat(log.knowsProducer(7)).isFalse();
    }

    private void open(String... settings) throws IOException {
        store = LogManager.open(disk.process(), List.of(TestStore.DIR), 1, new LogContext(clock, Runnable::run));
        log = store.open(TestStore.ORDERS, TestStore.TOPIC_ID, TestStore.config(settings));
    }

    private void put(String key, String value) throws IOException {
        log.appendAsLeader(TestStore.keyed(clock.trueMs(), key, value), 0);
        log.setHighWatermark(log.endOffset());
    }

    private void compact() throws IOException {
        log.rollIfOverdue();
        log.setTombstoneHorizon(log.cleanedOffset());
        new LogCleaner(store::compactors, 1 << 20, Throttle.NONE).cleanNext();
    }

    private int recordCount() throws IOException {
        int[] count = {0};
        TestStore.readCommitted(log, 0, 1 << 20, record -> count[0]++);
        return count[0];
    }

    private static final class TwoClocks implements BrokerClock {
        long uptimeMs;
        long aheadMs;
        long behindMs;

        long trueMs() {
            return TestBatches.TIMESTAMP + uptimeMs;
        }

        @Override
        public Instant instant() {
            return Instant.ofEpochMilli(trueMs() + aheadMs);
        }

        @Override
        public OptionalLong reachedMs() {
            return OptionalLong.of(trueMs() - behindMs);
        }

        @Override
        public long uptimeMs() {
            return uptimeMs;
        }
    }
}
