package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.config.BrokerClock;
import io.tideline.log.config.LogConfig;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.manager.LogManager;
import io.tideline.log.segment.PageCacheWindow;
import io.tideline.model.PartitionName;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PageCacheWindowTest {
    @Test
    void aTrickleOfWritesKeepsOnlyItsLastMinuteWarm() throws IOException {
        var test = TestStore.with();
        for (int i = 0; i < 100; i++) {
            test.nowMs += 10_000;
            test.store.checkpoint();
            test.append(0, "every ten seconds");

            assertThat(test.log.isRecent(Math.max(0, i - 2))).isTrue();
            if (i > 6) {
                assertThat(test.log.isRecent(i - 7)).isFalse();
            }
        }
    }

    @Test
    void theMeterCountsTheWritesThatAreStillWarm() {
        var window = new PageCacheWindow(1_000);
        for (int i = 0; i < 12; i++) {
            window.onWritten(100);
        }
        assertThat(window.warmBytes()).isEqualTo(700);

        window.ageTo(PageCacheWindow.MAX_AGE_MS / 2);
        assertThat(window.warmBytes()).isEqualTo(200);

        window.ageTo(PageCacheWindow.MAX_AGE_MS);
        assertThat(window.warmBytes()).isZero();
    }

    @Test
    void allTheLogsOfABrokerShareOneBudget() throws IOException {
        int budget = 100_000;
        var context =
                new LogContext(BrokerClock.trusting(InstantSource.system()), task -> {}, new PageCacheWindow(budget));
        LogManager store = LogManager.open(new SimDisk(), List.of(TestStore.DIR), 1, context);
        List<Log> logs = new ArrayList<>();
        for (int partition = 0; partition < 100; partition++) {
            Log log = store.open(new PartitionName("events", partition), TestStore.TOPIC_ID, LogConfig.DEFAULT);
            log.appendAsLeader(TestBatches.of("x".repeat(5_000)), 0);
            logs.add(log);

            assertThat(log.isRecent(0)).isTrue();
        }

        assertThat(logs.stream()
                        .filter(log -> log.isRecent(0))
                        .mapToLong(Log::sizeInBytes)
                        .sum())
                .isBetween(budget / 2L, (long) budget);
    }

    @Test
    void anOldBatchIsCheckedThoughItIsAmongTheLastFew() throws IOException {
        var test = TestStore.with();
        test.append(0, "old");
        test.log.flush();
        test.disk.flip(test.segment(0), test.log.sizeInBytes() - 2, 1);
        for (int i = 0; i < 7; i++) {
            test.nowMs += 10_000;
            test.store.checkpoint();
            test.append(0, "every ten seconds");
        }

        assertThatThrownBy(test::values).hasMessageContaining("CRC-32C");
    }
}
