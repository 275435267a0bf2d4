package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.config.LogSettings;
import io.tideline.log.read.LogSlice;
import io.tideline.log.read.TimestampedOffset;
import io.tideline.model.PartitionName;
import io.tideline.settings.SettingSet;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RetentionTest {
    // S5
    @Test
    void retentionBySizeKeepsAtLeastThatMuchAndNeverPassesTheHighWatermark() throws IOException {
        var test = TestStore.with("segment.bytes=1024", "retention.bytes=2000");
        test.fill(0, 31);

        test.log.setHighWatermark(11);
        assertThat(test.log.retentionStartOffset()).isEqualTo(6);
        test.commit();
        assertThat(test.log.retentionStartOffset()).isEqualTo(18);
    }

    @Test
    void aCompactedTopicIgnoresRetentionUnlessItAlsoDeletes() throws IOException {
        var test = TestStore.with("cleanup.policy=compact", "retention.ms=10");
        test.fill(0, 3);
        test.commit();
        test.nowMs += 11;

        assertThat(test.log.retentionStartOffset()).isZero();
        test.log.reconfigure(TestStore.config("cleanup.policy=compact,delete", "retention.ms=10"));
        assertThat(test.log.retentionStartOffset()).isEqualTo(3);
    }

    @Test
    void aTimestampFarInTheFutureDoesNotHoldRetentionOff() throws IOException {
        var test = TestStore.with("retention.ms=10");
        test.log.appendAsLeader(TestStore.keyed(test.nowMs * 1000, "in", "microseconds"), 0);
        test.commit();
        assertThat(test.log.retentionStartOffset()).isZero();

        test.nowMs += 11;

        assertThat(test.log.retentionStartOffset()).isEqualTo(1);
    }

    @Test
    void aReaderFinishesASegmentThatWasDeletedUnderIt() throws IOException {
        var test = TestStore.with("segment.bytes=1024");
        List<String> values = test.fill(0, 8);
        test.commit();

        try (LogSlice slice = test.log.read(0, 8, 5000)) {
            test.log.advanceStartOffset(7);
            test.runBackground();
            assertThat(test.files()).contains("00000000000000000000.log.deleted");
            test.nowMs += 60_000;
            test.store.checkpoint();
            test.runBackground();
            assertThat(test.files()).noneMatch(name -> name.startsWith("00000000000000000000"));

            ByteBuffer bytes = ByteBuffer.allocate(5000);
            slice.readInto(bytes);
            assertThat(TestBatches.values(bytes.flip())).isEqualTo(values.subList(0, 6));
        }
        assertThatThrownBy(() -> test.log.read(6, 8, 1)).hasMessageContaining("starts at 7");
    }

    // S8
    @Test
    void aLogEmptiedByRetentionKeepsItsEndAndEpochThroughAnyCrash() throws IOException {
        boolean finished = false;
        for (int write = 1; !finished; write++) {
            var test = TestStore.with("segment.bytes=1024", "retention.ms=10");
            test.fill(2, 15);
            test.commit();
            test.log.flush();
            test.nowMs += 11;

            finished = test.losePowerAtWrite(write, () -> {
                test.log.advanceStartOffset(test.log.retentionStartOffset());
                test.runBackground();
            });

            assertThat(test.log.endOffset()).isEqualTo(15);
            assertThat(test.log.lastEpoch()).hasValue(2);
            assertThat(test.values()).hasSize(finished ? 0 : 15 - (int) test.log.startOffset());
        }
    }

    // S8
    @Test
    void aCrashWhileRestartingFurtherOnLeavesNoHole() throws IOException {
        boolean finished = false;
        for (int write = 1; !finished; write++) {
            var test = TestStore.with("segment.bytes=1024");
            List<String> values = test.fill(2, 20);
            test.restart();

            finished = test.losePowerAtWrite(write, () -> test.log.restartAt(100));

            assertThat(test.log.corruption()).isEmpty();
            if (finished || test.log.startOffset() > 0) {
                assertThat(List.of(test.log.startOffset(), test.log.endOffset()))
                        .containsOnly(100L);
                assertThat(test.log.lastEpoch()).isEmpty();
            } else {
                assertThat(test.values()).isEqualTo(values.subList(0, (int) test.log.endOffset()));
            }
        }
    }

    @Test
    void logAppendTimeIsTheLeadersClock() throws IOException {
        var test = TestStore.with("message.timestamp.type=LogAppendTime");
        test.nowMs = 42;

        assertThat(test.log.appendAsLeader(TestBatches.of("a"), 1).logAppendTimeMs())
                .hasValue(42);
        assertThat(test.log.offsetForTime(0, 1)).hasValue(new TimestampedOffset(0, 42, 1));
    }

    @Test
    void theTopicBeatsTheBrokerAndMillisecondsBeatMinutesBeatHours() {
        assertThat(retentionMs(Map.of(), Map.of())).isEqualTo(168 * 3_600_000L);
        assertThat(retentionMs(Map.of("log.retention.hours", "-1"), Map.of())).isEqualTo(Long.MAX_VALUE);
        assertThat(retentionMs(Map.of("log.retention.hours", "1", "log.retention.minutes", "2"), Map.of()))
                .isEqualTo(120_000);
        assertThat(retentionMs(Map.of("log.retention.ms", "5", "log.retention.minutes", "2"), Map.of()))
                .isEqualTo(5);
        assertThat(retentionMs(Map.of("log.retention.ms", "5"), Map.of("retention.ms", "6")))
                .isEqualTo(6);
    }

    private static long retentionMs(Map<String, String> broker, Map<String, String> topic) {
        return LogSettings.resolve(
                        new SettingSet("broker", LogSettings.BROKER).parse(broker),
                        new SettingSet("topic", LogSettings.TOPIC).parse(topic))
                .retention()
                .maxAgeMs();
    }

    @Test
    void logsWhoseStartsMovedTogetherShareOneCheckpoint() throws IOException {
        var test = TestStore.with();
        List<Log> logs = new ArrayList<>();
        for (int partition = 0; partition < 50; partition++) {
            Log log = test.store.open(new PartitionName("events", partition), TestStore.TOPIC_ID, test.config);
            log.appendAsLeader(TestBatches.of("old"), 0);
            log.appendAsLeader(TestBatches.of("new"), 0);
            log.setHighWatermark(2);
            log.flush();
            log.advanceStartOffset(1);
            logs.add(log);
        }
        logs.get(0).flushStartOffset();

        long checkpointSyncs = 0;
        for (Log log : logs) {
            // Traffic goes on during the pass, so the other checkpoint files are always out of date.
            test.append(0, "traffic");
            test.log.flush();
            long before = test.disk.syncs();
            log.flushStartOffset();
            checkpointSyncs += test.disk.syncs() - before;
        }

        assertThat(checkpointSyncs).isZero();
        test.losePowerAndRestart(1);
        for (Log log : logs) {
            assertThat(test.store.find(log.name()).orElseThrow().startOffset()).isEqualTo(1);
        }
    }
}
