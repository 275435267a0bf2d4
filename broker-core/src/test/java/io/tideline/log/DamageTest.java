package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.cleaner.Scrubber;
import io.tideline.log.directory.StorageListener;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.FileKind;
import io.tideline.log.inspect.LogFinding;
import io.tideline.log.inspect.StoredLog;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** S2: data that was flushed goes bad. */
class DamageTest {
    private final TestStore healthy = filled();
    private final TestStore test = filled();
    private final List<String> values = healthy.values();

    DamageTest() throws IOException {}

    @Test
    void noFlippedBitInAClosedSegmentReachesAReaderOrEscapesTheScrub() throws IOException {
        for (int position = 0; position < 6 * 170; position++) {
            if (position % 170 > 70 && position % 17 != 0) {
                continue;
            }
            var flipped = filled();
            flipped.disk.flip(flipped.segment(6), position, 1 << position % 3);

            for (int offset = 6; offset < 12; offset++) {
                assertRightOrRefused(flipped.log, offset, 1);
                assertRightOrRefused(flipped.log, offset, 700);
            }
            flipped.log.parts.local.health().forgetDamage();
            flipped.scrub();

            assertThat(flipped.log.corruption())
                    .as("byte %d", position)
                    .map(Corruption::file)
                    .hasValue(flipped.segment(6));
            assertThat(flipped.findings()).map(LogFinding::kind).containsExactly(LogFinding.Kind.DATA);
        }
    }

    /** It would list a closed segment that the cut is about to reopen for appends, and then check that as it grows. */
    @Test
    void scrubDoesNotStartInsideATruncation() throws Exception {
        var cut = filled();
        var scrub = new FutureTask<Void>(cut::scrub, null);
        var scrubber = new Thread(scrub);
        List<Path> scrubbed = new CopyOnWriteArrayList<>();
        cut.disk.failWhen((operation, path) -> {
            if (Thread.currentThread().equals(scrubber)) {
                scrubbed.add(path);
            } else if (operation == SimDisk.Operation.WRITE && scrubber.getState() == Thread.State.NEW) {
                scrubber.start();

                while (scrubber.isAlive() && scrubber.getState() != Thread.State.WAITING) {
                    Thread.onSpinWait();
                }
            }
            return false;
        });

        cut.log.truncateTo(3);
        scrub.get(1, TimeUnit.MINUTES);

        assertThat(cut.segments()).containsExactly(0L);
        assertThat(scrubbed).isEmpty();
    }

    @Test
    void aDamagedReplicaKeepsItsCopyAndBecomesWholeByFetchingAgain() throws IOException {
        List<Corruption> heard = new ArrayList<>();
        test.store.directories().listen(new StorageListener() {
            @Override
            public void onDamage(PartitionName partition, Corruption corruption) {
                heard.add(corruption);
            }
        });
        test.disk.flip(test.segment(6), 2 * 170 + 100, 1);
        ByteBuffer damagedBytes = test.disk.readAll(test.segment(6));

        var scrubber = new Scrubber(test.store::newScrubs);
        for (int step = 0; step < 200; step++) {
            scrubber.scrub(300);
        }
        assertThat(heard)
                .containsExactly(Corruption.at(test.segment(6), 340, 8, "the batch there fails its CRC-32C checksum"));
        test.log.setAsideDamage();
        assertThat(test.log.endOffset()).isEqualTo(6);
        test.copyFrom(healthy.log);
        test.restart();

        assertThat(test.values()).isEqualTo(values);
        assertThat(test.store.cleanBrokerEpoch()).isPresent();
        assertThat(test.disk.readAll(setAside(test, 6).get(0))).isEqualTo(damagedBytes);
    }

    @Test
    void aFlushedTailThatShrankIsDamageThatNoRestartHides() throws IOException {
        test.stop();
        test.shrink(test.segment(18), 170);

        for (int restart = 0; restart < 2; restart++) {
            test.start();
            assertThat(test.store.cleanBrokerEpoch()).isEmpty();
            assertThat(test.log.corruption()).map(Corruption::position).hasValue(170L);
            assertThatThrownBy(() -> test.append(2, "x")).isInstanceOf(ApiException.class);
            assertThat(test.values()).isEqualTo(values.subList(0, 19));
            test.stop();
        }
    }

    @Test
    void recoveryNeverCutsBelowTheRecoveryPoint() throws IOException {
        test.fill(2, 3);
        test.log.flush();
        test.store.checkpoint();
        test.disk.flip(test.segment(18), 3 * 170 + 100, 1);
        ByteBuffer before = test.disk.readAll(test.segment(18));

        test.killAndRestart();

        assertThat(test.log.corruption().orElseThrow().offset()).hasValue(21);
        assertThat(test.disk.readAll(test.segment(18))).isEqualTo(before);
    }

    @Test
    void damageEarlyInTheActiveSegmentDoesNotCostItsUnflushedTail() throws IOException {
        test.fill(2, 3);
        test.restart();
        test.fill(2, 4);
        test.disk.flip(test.segment(18), 16, 1);

        test.killAndRestart();

        assertThat(test.log.endOffset()).isEqualTo(27);
        assertThatThrownBy(() -> test.log.read(18, 19, 1)).isInstanceOf(ApiException.class);
        assertThat(test.log.corruption()).isPresent();
    }

    @Test
    void aMissingSegmentIsDamageAndNotAGapToSkip() throws IOException {
        test.stop();
        test.disk.delete(test.segment(6));

        assertThatThrownBy(() -> StoredLog.open(test.disk, test.folder.path()).forEachRecord(false, record -> {}))
                .isInstanceOf(CorruptLogException.class);
        test.start();

        assertThat(test.log.corruption().orElseThrow().offset()).hasValue(6);
        assertThatThrownBy(() -> test.log.read(7, 20, 1000)).hasMessageContaining("missing");
    }

    @Test
    void powerLossWhileSettingDamageAsideDestroysNothing() throws IOException {
        boolean finished = false;
        for (int write = 1; !finished; write++) {
            var crashing = filled();
            crashing.disk.flip(crashing.segment(6), 100, 1);
            crashing.scrub();

            finished = crashing.losePowerAtWrite(write, crashing.log::setAsideDamage);
            crashing.scrub();
            crashing.log.setAsideDamage();

            for (long base : List.of(6L, 12L, 18L)) {
                assertThat(setAside(crashing, base)).isNotEmpty();
            }
            crashing.copyFrom(healthy.log);
            crashing.scrub();
            crashing.log.setAsideDamage();
            crashing.copyFrom(healthy.log);
            assertThat(crashing.values()).isEqualTo(values);
        }
    }

    @Test
    void aDamagedIndexMisleadsNoReadAndIsRebuilt() throws IOException {
        for (FileKind kind : List.of(FileKind.OFFSET_INDEX, FileKind.TIME_INDEX)) {
            Path index = test.folder.file(kind, 6);
            ByteBuffer good = test.disk.readAll(index);
            for (int position = 0; position < good.limit(); position++) {
                test.disk.flip(index, position, 0x82);
                for (int offset = 6; offset < 12; offset++) {
                    assertThat(TestBatches.values(TestStore.bytes(test.log, offset, 1)))
                            .containsExactly(values.get(offset));
                }
                assertThat(test.findings())
                        .map(finding -> finding.corruption().file())
                        .containsExactly(index);

                test.scrub();

                assertThat(test.disk.readAll(index)).isEqualTo(good);
            }
        }
        assertThat(test.log.corruption()).isEmpty();
    }

    @Test
    void aDumpGivesWhatPrecedesATornTailAndSaysSo() throws IOException {
        test.fill(2, 2);
        test.shrink(test.segment(18), 3 * 170 + 9);
        List<Long> offsets = new ArrayList<>();

        var torn = StoredLog.open(test.disk, test.folder.path())
                .forEachRecord(false, record -> offsets.add(record.offset()));

        assertThat(offsets).hasSize(21);
        assertThat(test.findings()).containsExactly(new LogFinding(torn.orElseThrow(), LogFinding.Kind.TORN_TAIL));
    }

    private void assertRightOrRefused(Log log, int offset, int maxBytes) throws IOException {
        ByteBuffer read;
        try {
            read = TestStore.bytes(log, offset, maxBytes);
        } catch (ApiException refused) {
            assertThat(log.corruption()).isPresent();
            return;
        }
        assertThat(read.remaining()).isGreaterThanOrEqualTo(BatchView.HEADER_BYTES);
        assertThat(read).isEqualTo(TestStore.bytes(healthy.log, offset, read.remaining()));
    }

    private static List<Path> setAside(TestStore test, long baseOffset) throws IOException {
        List<Path> found = new ArrayList<>();
        for (String name : test.disk.list(TestStore.DIR)) {
            Path file = TestStore.DIR.resolve(name).resolve(FileKind.LOG.fileName(baseOffset));
            if (name.endsWith("-damaged") && test.disk.exists(file)) {
                found.add(file);
            }
        }
        return found;
    }

    /** Segments at 0, 6, 12 and 18, all flushed. */
    private static TestStore filled() throws IOException {
        var test = TestStore.with("segment.bytes=1024", "index.interval.bytes=300");
        test.fill(1, 9);
        test.fill(2, 11);
        test.commit();
        test.restart();
        return test;
    }
}
