package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.format.FileKind;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The first segment of each log here has batches at offsets 0, 4, 8 and so on, so that each has room to move. */
class GapIndexTest {
    private static final String[] SETTINGS = {"cleanup.policy=compact", "segment.bytes=1048576", "segment.ms=10"};

    @Test
    void readFindsABatchThatMovedWithinAGap() throws IOException {
        for (int batch : new int[] {0, 1, 1023, 1024, 1025, 1499}) {
            var test = compacted(1500);
            assertThat(test.values()).hasSize(1502);

            moveUpByOne(test, batch);

            assertThatThrownBy(test::values).isInstanceOf(ApiException.class);
            assertThat(test.log.corruption()).isPresent();
        }
    }

    @Test
    void scrubAndVerifyFindItAfterARestart() throws IOException {
        var test = compacted(5);
        test.stop();
        moveUpByOne(test, 2);
        assertThat(test.findings().toString()).contains("claims offset 9, but was stored at another");
        test.start();

        test.scrub();

        assertThat(test.log.corruption()).isPresent();
    }

    @Test
    void followerGuardsTheGapsThatItCopied() throws IOException {
        var follower = TestStore.with("cleanup.policy=compact");
        follower.copyFrom(compacted(5).log);
        follower.log.rollIfOverdue();
        follower.runBackground();

        moveUpByOne(follower, 2);

        assertThatThrownBy(follower::values).isInstanceOf(ApiException.class);
    }

    @Test
    void scrubWritesTheIndexThatAnOlderCleanerDidNot() throws IOException {
        var test = compacted(5);
        test.stop();
        test.disk.delete(index(test));
        test.start();
        test.scrub();

        moveUpByOne(test, 2);

        assertThatThrownBy(test::values).isInstanceOf(ApiException.class);
    }

    @Test
    void damageToTheIndexCondemnsNoBatch() throws IOException {
        var test = compacted(5);
        List<String> values = test.values();

        for (int bit = 0; bit < test.disk.readAll(index(test)).limit() * Byte.SIZE; bit++) {
            test.disk.flip(index(test), bit / Byte.SIZE, 1 << (bit % Byte.SIZE));
            assertThat(test.values()).isEqualTo(values);
            test.disk.flip(index(test), bit / Byte.SIZE, 1 << (bit % Byte.SIZE));
        }
    }

    @Test
    void noPowerLossLeavesACompactedSegmentWithoutItsIndex() throws IOException {
        boolean finished = false;
        for (int write = 1; !finished; write++) {
            var test = dirty(5);
            finished = test.losePowerAtWrite(write, test::clean);

            boolean hasGaps = test.values().size() < test.log.endOffset();
            assertThat(test.disk.exists(index(test))).isEqualTo(hasGaps);
        }
    }

    private static TestStore compacted(int keys) throws IOException {
        var test = dirty(keys);
        test.clean();
        return test;
    }

    private static TestStore dirty(int keys) throws IOException {
        var test = TestStore.with(SETTINGS);
        for (int offset = 0; offset <= 4 * keys; offset++) {
            String key = offset % 4 == 0 && offset < 4 * keys ? "k" + offset : "filler";
            test.log.appendAsLeader(TestStore.keyed(test.nowMs, key, "v"), 0);
        }
        test.log.appendAsLeader(TestStore.keyed(test.nowMs + 11, "next", "segment"), 0);
        test.commit();
        return test;
    }

    private static Path index(TestStore test) {
        return test.folder.file(FileKind.GAP_INDEX, 0);
    }

    private static void moveUpByOne(TestStore test, int batchNumber) throws IOException {
        ByteBuffer segment = test.disk.readAll(test.segment(0));
        int position = 0;
        for (int i = 0; i < batchNumber; i++) {
            position += new BatchView().wrap(segment, position).sizeInBytes();
        }
        test.disk.flip(test.segment(0), position + Long.BYTES - 1, 1);
    }
}
