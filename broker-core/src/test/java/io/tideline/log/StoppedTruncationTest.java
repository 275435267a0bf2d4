package io.tideline.log;

import static io.tideline.testing.TestBatches.idempotent;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.cleaner.Scrubber;
import io.tideline.log.directory.SetAsideFolder;
import io.tideline.log.format.FileKind;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.model.ApiException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Space or descriptors run out at each step of each change that rewrites a log. */
class StoppedTruncationTest {
    private static final int BATCHES = 20;

    enum Change {
        CUT(test -> test.log.truncateTo(8)),
        CUT_AND_KEEP(test -> test.log.truncateTo(8, SetAsideFolder.Reason.LOST)),
        WIPE(test -> test.log.restartAt(100)),
        WIPE_AND_KEEP(test -> test.log.restartAt(0, SetAsideFolder.Reason.STRAY)),
        SET_DAMAGE_ASIDE(test -> test.log.setAsideDamage());

        @SuppressWarnings("ImmutableEnumChecker") // The actions hold no state.
        private final Action action;

        Change(Action action) {
            this.action = action;
        }
    }

    private interface Action {
        void run(TestStore test) throws IOException;
    }

    private record Outcome(
            long start, long end, List<String> values, List<ActiveProducer> producers, long bytesSetAside) {
        static Outcome of(TestStore test) throws IOException {
            return new Outcome(
                    test.log.startOffset(),
                    test.log.endOffset(),
                    test.values(),
                    test.log.producers(),
                    SetAsideFolder.unclearedIn(test.disk, TestStore.DIR).stream()
                            .mapToLong(SetAsideFolder::bytes)
                            .sum());
        }
    }

    @ParameterizedTest
    @EnumSource
    void theChangeEndsAsIfNothingHadStoppedIt(Change change) throws IOException {
        TestStore undisturbed = filled(change);
        change.action.run(undisturbed);
        Outcome expected = Outcome.of(undisturbed);
        int halfway = 0;

        for (int step = 0; ; step++) {
            TestStore test = filled(change);
            test.disk.runShortAfter(step);
            if (succeeds(test, change.action)) {
                break;
            }
            succeeds(test, change.action);
            test.store.checkpoint();
            test.runBackground();
            assertThat(test.store.directories().hasOfflineDirectory()).isFalse();
            if (test.log.isHalfTruncated()) {
                halfway++;
                assertThatThrownBy(() -> test.append(1, "early")).isInstanceOf(ApiException.class);
                assertThatThrownBy(test::values).isInstanceOf(ApiException.class);
            } else {
                assertThat(test.log.highWatermark()).isEqualTo(BATCHES);
            }

            test.disk.runShortAfter(Long.MAX_VALUE);
            if (test.log.isHalfTruncated()) {
                test.log.finishTruncation();
            } else {
                change.action.run(test);
            }
            assertThat(Outcome.of(test)).as("stopped at step %d", step).isEqualTo(expected);
            test.losePowerAndRestart(step);
            assertThat(Outcome.of(test)).as("stopped at step %d", step).isEqualTo(expected);
            test.append(1, "after");
            assertThat(test.log.corruption()).isEmpty();
        }
        assertThat(halfway).isPositive();
    }

    @Test
    void aCompletelyFullDiskLeavesTheLogAsItWasAndStillStopsAndStarts() throws IOException {
        TestStore test = filled(Change.CUT);
        List<String> values = test.values();
        test.disk.setCapacity(test.disk.usedBytes());

        assertThat(succeeds(test, Change.CUT_AND_KEEP.action)).isFalse();
        assertThat(succeeds(test, Change.WIPE.action)).isFalse();
        assertThat(test.values()).isEqualTo(values);
        assertThatThrownBy(test::stop).hasMessageContaining("No space");
        assertThat(test.store.directories().hasOfflineDirectory()).isFalse();
        test.killAndRestart();
        assertThat(test.values()).isEqualTo(values);
    }

    @Test
    void recoveryOnAFullDiskKeepsItsIndexesInMemory() throws IOException {
        var test = TestStore.with();
        for (int i = 0; i < 600; i++) {
            test.append(0, "v".repeat(4_096));
        }
        test.disk.kill();
        test.shrink(test.folder.file(FileKind.OFFSET_INDEX, 0), 0);
        test.shrink(test.folder.file(FileKind.TIME_INDEX, 0), 0);
        test.disk.setCapacity(test.disk.usedBytes());
        test.start();

        assertThat(test.values()).hasSize(600);
    }

    @Test
    void aStoppedCompactionServesReadsAndIsFinishedInTheBackground() throws IOException {
        int halfway = 0;
        for (int step = 0; ; step++) {
            var test = TestStore.with("cleanup.policy=compact", "segment.bytes=1024");
            for (int i = 0; i < 10; i++) {
                test.log.appendAsLeader(TestStore.keyed(test.nowMs, "k" + i / 2, i + "v".repeat(100)), 0);
            }
            test.commit();
            test.disk.runShortAfter(step);
            if (test.clean()) {
                break;
            }
            halfway += test.log.parts.local.maintenance().hasStepsLeft() ? 1 : 0;
            assertThat(test.log.isHalfTruncated()).isFalse();

            test.disk.runShortAfter(Long.MAX_VALUE);
            assertThat(test.values()).map(value -> value.charAt(0)).contains('1', '3', '5', '7', '9');
            test.store.checkpoint();
            test.runBackground();
            assertThat(test.files()).noneMatch(name -> name.endsWith(".swap"));
            test.log.flush();
            test.losePowerAndRestart(step);
            assertThat(test.values()).map(value -> value.charAt(0)).contains('1', '3', '5', '7', '9');
        }
        assertThat(halfway).isPositive();
    }

    @Test
    void aStoppedDeletionCanBeRepeated() throws IOException {
        for (int step = 0; step < 2; step++) {
            TestStore test = filled(Change.CUT);
            test.disk.runShortAfter(step);
            assertThatThrownBy(() -> test.store.delete(TestStore.ORDERS)).isInstanceOf(IOException.class);

            test.disk.runShortAfter(Long.MAX_VALUE);
            test.store.delete(TestStore.ORDERS);
            test.store.purge();
            assertThat(test.disk.list(TestStore.DIR)).noneMatch(name -> name.startsWith("orders"));
        }
    }

    @Test
    void aPartitionThatComesBackAfterAStoppedDeletionGetsANewLog() throws IOException {
        for (int step = 0; step < 2; step++) {
            TestStore test = filled(Change.CUT);
            test.disk.runShortAfter(step);
            assertThatThrownBy(() -> test.store.delete(TestStore.ORDERS)).isInstanceOf(IOException.class);
            test.disk.runShortAfter(Long.MAX_VALUE);

            test.log = test.store.open(TestStore.ORDERS, TestStore.TOPIC_ID, test.config);
            test.append(1, "new");
            test.store.purge();

            assertThat(test.disk.list(TestStore.DIR)).noneMatch(name -> name.endsWith("-delete"));
            test.restart();
            assertThat(test.values()).containsExactly("new");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"No space left on device", "Disk quota exceeded", "Disc quota exceeded", "Quota exceeded"})
    void aShortageThatTheFreeBytesDoNotShowFailsNoDirectory(String reason) throws IOException {
        var test = TestStore.with();

        test.log.parts.directory.failUnlessFull(new FileSystemException("file", null, reason));

        assertThat(test.store.directories().hasOfflineDirectory()).isFalse();
    }

    private static TestStore filled(Change change) throws IOException {
        var test = TestStore.with("segment.bytes=1024");
        for (int i = 0; i < BATCHES; i++) {
            test.log.appendAsLeader(idempotent(i % 2, 0, i / 2, "%0100d".formatted(i)), 0);
        }
        test.commit();
        test.log.flush();
        test.store.checkpoint();
        if (change == Change.SET_DAMAGE_ASIDE) {
            test.disk.flip(test.segment(test.segments().get(1)), 100, 1);
            new Scrubber(test.store::newScrubs).scrub(1 << 20);
            assertThat(test.log.corruption()).isPresent();
        }
        return test;
    }

    private static boolean succeeds(TestStore test, Action action) {
        try {
            action.run(test);
            return true;
        } catch (IOException shortage) {
            return false;
        }
    }
}
