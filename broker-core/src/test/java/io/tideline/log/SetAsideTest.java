package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.directory.SetAsideFolder;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.manager.LogManager;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SetAsideTest {
    /** @param offset inside a segment, at a segment's base, or -1 to restart the log */
    @ParameterizedTest
    @ValueSource(ints = {8, 6, -1})
    void powerLossAtAnyStepLeavesEveryRecordInTheLogOrBesideIt(int offset) throws IOException {
        for (int write = 1; ; write++) {
            TestStore test = TestStore.with("segment.bytes=1024");
            List<String> values = test.fill(0, 20);
            test.log.flush();
            test.store.checkpoint();

            boolean finished = test.losePowerAtWrite(write, () -> {
                if (offset < 0) {
                    test.log.restartAt(0, SetAsideFolder.Reason.LOST);
                } else {
                    test.log.truncateTo(offset, SetAsideFolder.Reason.LOST);
                }
            });

            List<String> kept = TestStore.values(test.log);
            assertThat(test.log.corruption()).as("crash at write %d", write).isEmpty();
            assertThat(kept).isEqualTo(values.subList(0, kept.size()));
            if (kept.size() < values.size()) {
                assertThat(valuesSetAside(test, kept.size()))
                        .as("crash at write %d", write)
                        .isEqualTo(values.subList(kept.size(), values.size()));
            }
            if (finished) {
                assertThat(kept).hasSize(Math.max(0, offset));
                return;
            }
        }
    }

    @Test
    void logThatWasDeletedIsNotMissingAfterACrashAtAnyStep() throws IOException {
        for (int write = 1; ; write++) {
            TestStore test = TestStore.with();
            test.fill(0, 3);
            test.log.flush();
            test.store.checkpoint();

            test.disk.crashAtWrite(write);
            boolean finished = TestStore.survives(() -> {
                test.store.delete(TestStore.ORDERS);
                test.store.purge();
            });
            test.disk.kill();
            LogManager reopened = LogManager.open(test.disk.process(), List.of(TestStore.DIR), 1, test.context);

            assertThat(reopened.directories().isMissing(TestStore.ORDERS))
                    .as("crash at write %d", write)
                    .isFalse();
            if (finished) {
                return;
            }
        }
    }

    /** A copy that the crash cut short starts below {@code from}, as the log still has those records. */
    private static List<String> valuesSetAside(TestStore test, long from) throws IOException {
        var folder = new LogFolder(
                test.disk, test.store.usage().get(0).setAside().get(0).path());
        List<String> values = new ArrayList<>();
        for (long base : folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE).tailSet(from)) {
            values.addAll(TestBatches.values(test.disk.readAll(folder.file(FileKind.LOG, base))));
        }
        return values;
    }
}
