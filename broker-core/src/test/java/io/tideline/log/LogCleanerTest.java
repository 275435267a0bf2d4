package io.tideline.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.Throttle;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.GapCheckpoint;
import io.tideline.log.inspect.LogFinding;
import io.tideline.log.state.EpochOffset;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LogCleanerTest {
    private static final String FILLER = "f".repeat(950);

    // S5
    @Test
    void aValueThatMayStillBeTruncatedSupersedesNothing() throws IOException {
        var test = compacted();
        putAndRoll(test, "k", "old", "k", "committed");
        long committed = test.log.endOffset();
        put(test, "k", "doomed", "filler", FILLER);
        test.runBackground();

        test.clean();
        test.log.truncateTo(committed);

        assertThat(values(test)).containsExactly("committed");
    }

    // S5
    @Test
    void powerLossAtAnyWriteLeavesTheOldSegmentsOrTheNew() throws IOException {
        boolean finished = false;
        for (int write = 1; !finished; write++) {
            var test = compacted();
            List<String> before = test.values();
            for (int round = 0; round < 4; round++) {
                putAndRoll(test, "k", "v" + round, "k" + round, "once" + round);
                before = values(test);
            }
            test.log.reconfigure(TestStore.config("cleanup.policy=compact"));

            finished = test.losePowerAtWrite(write, test::clean);

            List<String> after = List.of("once0", "once1", "once2", "v3", "once3");
            assertThat(values(test)).isIn(finished ? after : before, after);
            assertThat(test.log.corruption()).isEmpty();
            assertThat(test.files()).noneMatch(name -> name.endsWith(".swap") || name.endsWith(".cleaned"));
            assertThat(test.segments()).hasSize(values(test).equals(after) ? 2 : 8);
        }
    }

    @Test
    void aTruncationDuringAPassWins() throws IOException {
        var test = compacted();
        putAndRoll(test, "k", "first", "k", "second");
        int[] calls = {0};

        new LogCleaner(test.store::compactors, 1 << 20, bytes -> {
                    if (++calls[0] == 5) {
                        truncate(test, 1);
                    }
                })
                .cleanNext();

        assertThat(values(test)).containsExactly("first");
        assertThat(test.log.cleanedOffset()).isZero();
        assertThat(test.log.corruption()).isEmpty();
    }

    // S6
    @Test
    void aTombstoneStaysUntilItsTimeIsUpAndEveryReplicaHasCompactedPastIt() throws IOException {
        var test = compacted("delete.retention.ms=1000");
        putAndRoll(test, "k", "value", "k", null);
        test.nowMs += 5000;
        test.clean();
        test.restart();

        test.nowMs += 999;
        test.log.setTombstoneHorizon(2);
        test.clean();
        assertThat(values(test)).containsExactly((String) null);

        test.nowMs += 1;
        test.log.setTombstoneHorizon(1);
        test.clean();
        assertThat(values(test)).containsExactly((String) null);

        test.log.setTombstoneHorizon(2);
        test.clean();
        assertThat(values(test)).isEmpty();
    }

    // S7
    @Test
    void aNewReplicaLearnsEpochsAndProducersFromBatchesThatCompactionEmptied() throws IOException {
        var leader = compacted();
        put(leader, "k", "epoch 0");
        ByteBuffer producers = TestStore.keyed(leader.nowMs, "k", "from producer 5");
        BatchView.of(producers).setProducer(5, 0, 0);
        leader.log.appendAsLeader(TestStore.keyed(leader.nowMs, "k", "epoch 1"), 1);
        leader.log.appendAsLeader(TestStore.keyed(leader.nowMs, "k", "gone"), 1);
        leader.log.appendAsLeader(producers, 1);
        putAndRoll(leader, "k", "latest");
        leader.clean();

        var follower = compacted();
        follower.copyFrom(leader.log);

        assertThat(values(follower)).containsExactly("latest");
        assertThat(BatchView.of(TestStore.bytes(follower.log, 2, 1)).baseOffset())
                .isEqualTo(3);
        assertThat(follower.log.endOfEpoch(0)).hasValue(new EpochOffset(0, 1));
        assertThat(follower.log.appendAsLeader(producers, 2).baseOffset()).isEqualTo(3);
    }

    @Test
    void emptiedBatchesHoldUpNeitherRollingNorRetention() throws IOException {
        var leader = compacted();
        putAndRoll(leader, "filler", FILLER, "k", "v");
        put(leader, "filler", FILLER);
        leader.commit();
        leader.clean();
        var follower = TestStore.with("segment.ms=10");
        follower.copyFrom(leader.log);
        follower.restart();

        follower.log.appendAsLeader(TestStore.keyed(follower.nowMs + 11, "k", "later"), 0);
        leader.log.reconfigure(TestStore.config("retention.ms=10"));
        leader.nowMs += 11;

        assertThat(follower.segments()).hasSize(2);
        assertThat(leader.log.retentionStartOffset()).isEqualTo(leader.log.endOffset());
    }

    @Test
    void moreKeysThanFitInMemoryTakeSeveralPasses() throws IOException {
        var test = compacted();
        for (int i = 0; i < 200; i++) {
            put(test, "k" + i % 100, "v" + i);
        }
        closeSegment(test);

        var cleaner = new LogCleaner(test.store::compactors, 30 * 24, Throttle.NONE);
        int passes = 0;
        while (cleaner.cleanNext()) {
            passes++;
        }

        assertThat(passes).isGreaterThan(5);
        assertThat(values(test))
                .isEqualTo(IntStream.range(100, 200).mapToObj(i -> "v" + i).toList());
    }

    @Test
    void youngRecordsAndNearlyCleanLogsAreLeftAlone() throws IOException {
        var test = compacted("min.compaction.lag.ms=100", "min.cleanable.dirty.ratio=0.9");
        putAndRoll(test, "k", "1", "k", "2", "other", "o".repeat(500));
        assertThat(test.clean()).isFalse();

        test.nowMs += 100;
        assertThat(test.clean()).isTrue();

        putAndRoll(test, "k", "3");
        test.nowMs += 100;
        assertThat(test.clean()).isFalse();
        assertThat(values(test)).contains("2", "3").doesNotContain("1");
    }

    @Test
    void nearlyCleanLogIsCompactedOnceItsRecordsAreOverdue() throws IOException {
        var test = compacted("max.compaction.lag.ms=1000", "min.cleanable.dirty.ratio=0.9");
        putAndRoll(test, "k", "1", "other", "o".repeat(500));
        assertThat(test.clean()).isTrue();
        putAndRoll(test, "k", "2");
        assertThat(test.clean()).isFalse();

        test.nowMs += 1_000;

        assertThat(test.clean()).isTrue();
        assertThat(values(test)).contains("2").doesNotContain("1");
    }

    @Test
    void oneBadPartitionDoesNotStopTheOthers() throws IOException {
        var test = compacted();
        putAndRoll(test, "k", "1", "k", "2");
        Log damaged = test.log;
        test.disk.flip(test.segment(0), 65, 1);
        test.log = test.store.open(new PartitionName("refunds", 0), TestStore.TOPIC_ID, test.config);
        putAndRoll(test, "k", "1", "k", "2");

        test.clean();

        assertThat(damaged.corruption()).isPresent();
        assertThat(values(test)).containsExactly("2");
    }

    @Test
    void aCompactedSegmentThatIsGoneAfterARestartIsDamage() throws IOException {
        var test = compactedInThreeSegments();
        test.stop();
        test.disk.delete(test.segment(test.segments().get(1)));

        assertThat(test.findings()).map(LogFinding::kind).contains(LogFinding.Kind.DATA);
        test.start();
        assertThat(test.log.corruption()).isPresent();
    }

    @Test
    void aCompactedSegmentWhoseLastBatchSlidIntoAGapIsDamageAfterARestart() throws IOException {
        var test = compactedToTwoHeaders();
        test.stop();
        // Two headers are left, of offsets 0 and 3. No checksum covers this byte, which makes the second say 2.
        test.disk.flip(test.segment(0), BatchView.HEADER_BYTES + Long.BYTES - 1, 1);

        test.start();

        assertThat(test.log.corruption()).map(Corruption::file).hasValue(test.segment(0));
    }

    @Test
    void aSegmentThatLostItsEndIsNotCompactedAsIfItWereWhole() throws IOException {
        var test = compactedToTwoHeaders();
        test.disk.flip(test.segment(0), BatchView.HEADER_BYTES + Long.BYTES - 1, 1);
        closeSegment(test);
        closeSegment(test);
        closeSegment(test);

        test.clean();

        assertThat(test.log.corruption()).map(Corruption::file).hasValue(test.segment(0));
    }

    @Test
    void gapsThatKafkaLeftAreNoDamageBeforeOrAfterOurOwnPasses() throws IOException {
        var test = compactedInThreeSegments();
        test.stop();
        // As if Kafka had had the partition since, and had compacted further than we did.
        test.disk.delete(test.segment(test.segments().get(1)));
        new GapCheckpoint(0, 1).write(test.folder);

        test.start();
        assertThat(test.log.corruption()).isEmpty();
        for (int i = 0; i < 6; i++) {
            closeSegment(test);
        }
        assertThat(test.clean()).isTrue();
        test.restart();

        assertThat(test.log.corruption()).isEmpty();
        assertThat(test.findings()).isEmpty();
    }

    private static TestStore compactedToTwoHeaders() throws IOException {
        var test = compacted();
        putAndRoll(test, "k", "0", "k", "1", "k", "2", "k", "3");
        putAndRoll(test, "k", "4");
        test.clean();
        return test;
    }

    private static TestStore compactedInThreeSegments() throws IOException {
        var test = compacted();
        putAndRoll(test, "a", FILLER, "b", FILLER, "c", FILLER);
        assertThat(test.clean()).isTrue();
        return test;
    }

    private static TestStore compacted(String... settings) throws IOException {
        return TestStore.with(
                Stream.concat(Stream.of("cleanup.policy=compact", "segment.bytes=1024"), Stream.of(settings))
                        .toArray(String[]::new));
    }

    private static void put(TestStore test, String... keysAndValues) throws IOException {
        for (int i = 0; i < keysAndValues.length; i += 2) {
            ByteBuffer batch = TestStore.keyed(test.nowMs, keysAndValues[i], keysAndValues[i + 1]);
            test.log.appendAsLeader(batch, test.log.lastEpoch().orElse(0));
        }
    }

    private static void putAndRoll(TestStore test, String... keysAndValues) throws IOException {
        put(test, keysAndValues);
        closeSegment(test);
    }

    /** And commits it. */
    private static void closeSegment(TestStore test) throws IOException {
        put(test, "filler", FILLER);
        test.commit();
    }

    private static void truncate(TestStore test, long offset) {
        try {
            test.log.truncateTo(offset);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<String> values(TestStore test) throws IOException {
        return test.values().stream().filter(value -> !FILLER.equals(value)).toList();
    }

    @Test
    void inflatedKeysOfMegabytesAreToldApartByTheirLastByte() throws IOException {
        var test = TestStore.with("cleanup.policy=compact", "segment.bytes=1024", "min.cleanable.dirty.ratio=0");
        byte[] key = new byte[3 << 20];
        byte[] other = key.clone();
        other[other.length - 1] = 1;
        ByteBuffer batch = new BatchBuilder(0)
                .append(test.nowMs, key, "old".getBytes(UTF_8), List.of())
                .append(test.nowMs, other, "other".getBytes(UTF_8), List.of())
                .append(test.nowMs, key, "new".getBytes(UTF_8), List.of())
                .build(Compression.GZIP);
        test.log.appendAsLeader(batch, 0);
        closeSegment(test);

        test.clean();

        assertThat(values(test)).containsExactly("other", "new");
    }
}
