package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.disk.SimDisk;
import io.tideline.log.format.FileKind;
import io.tideline.log.state.EpochOffset;
import java.io.IOException;
import java.io.SyncFailedException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class RecoveryTest {
    // S1
    @Test
    void aTailTornAtAnyByteOfAnyUnflushedSegmentIsCutThere() throws IOException {
        for (int size = 0; size < 6 * 170; size += 7) {
            var test = TestStore.with("segment.bytes=1024");
            List<String> flushed = test.fill(1, 6);
            test.log.flush();
            List<String> torn = test.fill(2, 6);
            test.fill(3, 6);
            test.log.setHighWatermark(18);
            test.store.checkpoint();

            test.disk.kill();
            test.shrink(test.segment(6), size);
            test.start();

            int whole = size / 170;
            assertThat(test.values()).startsWith(flushed.toArray(String[]::new)).hasSize(6 + whole);
            assertThat(test.values().subList(6, 6 + whole)).isEqualTo(torn.subList(0, whole));
            assertThat(test.log.highWatermark())
                    .as("checkpointed only as far as flushed")
                    .isEqualTo(6);
            assertThat(test.log.lastEpoch()).hasValue(whole == 0 ? 1 : 2);
            assertThat(test.log.corruption()).isEmpty();
        }
    }

    // S1
    @Test
    void aBatchWithAGoodChecksumButAWrongOffsetOrEpochEndsTheTail() throws IOException {
        for (int[] positionAndMask : new int[][] {{7, 0x01}, {7, 0x40}, {15, 0x04}}) {
            var test = TestStore.with();
            List<String> values = test.fill(4, 3);

            test.disk.flip(test.segment(0), 170 + positionAndMask[0], positionAndMask[1]);
            test.killAndRestart();

            assertThat(test.values()).containsExactly(values.get(0));
        }
    }

    @Test
    void recoveryReadsOnlyWhatWasNotFlushed() throws IOException {
        var test = TestStore.with("segment.bytes=1000000");
        test.fill(0, 20_000);
        test.stop();
        long before = test.disk.bytesRead();
        test.start();
        test.fill(0, 10);
        test.killAndRestart();

        assertThat(test.disk.bytesRead() - before).isLessThan(100_000);
        assertThat(test.log.endOffset()).isEqualTo(20_010);
    }

    // S4
    @Test
    void aFlushedRecordSurvivesPowerLossWithItsFilesNamesAndEpoch() throws IOException {
        for (int seed = 0; seed < 40; seed++) {
            var test = TestStore.with("segment.bytes=1024");
            List<String> values = test.fill(3, 8);

            test.log.flush();
            test.losePowerAndRestart(seed);

            assertThat(test.values()).isEqualTo(values);
            assertThat(test.log.endOfEpoch(3)).hasValue(new EpochOffset(3, 8));
        }
    }

    // S4
    @Test
    void powerLossAtAnyWriteOfATruncationLeavesAPrefixAndNoDamage() throws IOException {
        boolean finished = false;
        for (int write = 1; !finished; write++) {
            var test = TestStore.with("segment.bytes=1024");
            List<String> values = test.fill(1, 20);
            test.commit();
            test.restart();

            finished = test.losePowerAtWrite(write, () -> test.log.truncateTo(8));

            assertThat(test.log.corruption()).isEmpty();
            assertThat(test.log.endOffset()).isBetween(8L, finished ? 8L : 20L);
            assertThat(test.values()).isEqualTo(values.subList(0, (int) test.log.endOffset()));
        }
    }

    @Test
    void cuttingTheUnflushedTailCostsOneFsync() throws IOException {
        var test = TestStore.with();
        test.fill(1, 10);
        test.restart();
        test.fill(2, 10);

        long before = test.disk.syncs();
        test.log.truncateTo(15);

        assertThat(test.disk.syncs() - before).isEqualTo(1);
    }

    @Test
    void whatWasStoredAboutACutTailIsNotBelievedOfTheBatchesThatReplaceIt() throws IOException {
        for (int seed = 0; seed < 50; seed++) {
            var test = TestStore.with("index.interval.bytes=100");
            List<String> values = new ArrayList<>(test.fill(1, 8));
            test.fill(3, 12);
            test.restart();

            test.log.truncateTo(8);
            List<String> replacements = Collections.nCopies(20, "short");
            test.append(2, replacements.toArray(String[]::new));
            values.addAll(replacements);
            if (seed == 0) {
                test.killAndRestart();
            } else {
                test.losePowerAndRestart(seed);
            }

            long end = test.log.endOffset();
            assertThat(test.log.corruption()).isEmpty();
            assertThat(end).isBetween(seed == 0 ? 28L : 8L, 28L);
            assertThat(test.values()).isEqualTo(values.subList(0, (int) end));
            assertThat(test.log.endOfEpoch(3)).hasValue(new EpochOffset(end > 8 ? 2 : 1, end));
            test.stop();
            assertThat(test.findings()).isEmpty();
        }
    }

    // S4
    @Test
    void theCleanMarkerIsWrittenLastAndIsGoneBeforeTheFirstAppend() throws IOException {
        boolean finished = false;
        for (int write = 1; !finished; write++) {
            var test = TestStore.with("segment.bytes=1024");
            List<String> values = test.fill(1, 8);

            finished = test.losePowerAtWrite(write, test::stop);
            if (finished || test.store.cleanBrokerEpoch().isPresent()) {
                assertThat(test.store.cleanBrokerEpoch()).hasValue(TestStore.BROKER_EPOCH);
                assertThat(test.values()).isEqualTo(values);
            }

            test.losePowerAndRestart(write);
            assertThat(test.store.cleanBrokerEpoch()).isEmpty();
        }
    }

    // S3
    @Test
    void aFailedFsyncIsNeverRetriedAndLeavesNoCleanMarker() throws IOException {
        var test = TestStore.with();
        test.append(0, "safe");
        test.log.flush();
        test.append(0, "doubtful");

        test.disk.failWhen((operation, path) -> operation == SimDisk.Operation.SYNC);
        assertThatThrownBy(test.log::flush).isInstanceOf(SyncFailedException.class);
        test.disk.heal();

        assertThatThrownBy(test.log::flush).hasMessageContaining("offline");
        assertThatThrownBy(() -> test.append(0, "more")).hasMessageContaining("offline");
        assertThat(test.log.flushedOffset()).isEqualTo(1);
        assertThatThrownBy(test::stop).hasMessageContaining("offline");
        test.losePowerAndRestart(1);
        assertThat(test.store.cleanBrokerEpoch()).isEmpty();
        assertThat(test.values()).containsExactly("safe");
    }

    // S3
    @Test
    void nothingIsAppendedAfterAFailedWrite() throws IOException {
        var test = TestStore.with();
        test.append(0, "whole");

        test.disk.failWhen((operation, path) -> operation == SimDisk.Operation.WRITE);
        assertThatThrownBy(() -> test.append(0, "half")).isInstanceOf(IOException.class);
        test.disk.heal();

        assertThatThrownBy(() -> test.append(0, "after")).hasMessageContaining("offline");
        test.killAndRestart();
        assertThat(test.values()).containsExactly("whole");
    }

    @Test
    void aCheckpointThatPutsTheStartPastTheEndDeletesNothing() throws IOException {
        var test = TestStore.with();
        List<String> values = test.fill(0, 3);
        test.stop();

        test.disk.replace(TestStore.DIR.resolve("log-start-offset-checkpoint"), "0\n1\norders 0 9000\n");
        test.start();

        assertThat(test.values()).isEqualTo(values);
    }

    @Test
    void missingIndexesSnapshotsAndEpochsAreRebuilt() throws IOException {
        var test = TestStore.with("segment.bytes=20000");
        test.fill(1, 150);
        test.fill(2, 150);
        test.stop();
        var index = test.disk.readAll(test.folder.file(FileKind.OFFSET_INDEX, 0));

        test.disk.delete(test.folder.file(FileKind.OFFSET_INDEX, 0));
        test.shrink(test.folder.file(FileKind.TIME_INDEX, 117), 5);
        test.disk.flip(test.folder.file(FileKind.SNAPSHOT, 300), 3, 1);
        test.disk.replace(test.folder.epochFile(), "nonsense");
        test.start();

        assertThat(test.disk.readAll(test.folder.file(FileKind.OFFSET_INDEX, 0)))
                .isEqualTo(index);
        assertThat(test.log.endOfEpoch(1)).hasValue(new EpochOffset(1, 150));
        assertThat(test.store.cleanBrokerEpoch()).isPresent();
        test.stop();
        assertThat(test.findings()).isEmpty();
    }
}
