package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.Scrubber;
import io.tideline.log.cleaner.Throttle;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.inspect.LogVerifier;
import io.tideline.log.manager.LogManager;
import io.tideline.log.read.SliceTruncatedException;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real threads on real files. The owner's steps are seeded; how the others interleave with them is up to the machine. */
class ConcurrentLogTest {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<?>> loops = new ArrayList<>();
    private final AtomicBoolean done = new AtomicBoolean();

    @Test
    void readersSeeOnlyWhatWasWrittenWhileEverythingElseRuns(@TempDir Path dir) throws Exception {
        var disk = new LocalDisk();
        LogManager store = LogManager.open(disk, List.of(dir), 1, new LogContext(InstantSource.system(), threads));
        Log log = store.open(
                TestStore.ORDERS,
                TestStore.TOPIC_ID,
                TestStore.config(
                        "segment.bytes=8000",
                        "index.interval.bytes=200",
                        "cleanup.policy=compact,delete",
                        "retention.bytes=30000",
                        "min.cleanable.dirty.ratio=0"));
        var cleaner = new LogCleaner(store::compactors, 1 << 20, Throttle.NONE);
        var scrubber = new Scrubber(store::newScrubs);
        var readers = new Random(1);
        keepDoing(log::flush);
        keepDoing(() -> {
            store.checkpoint();
            scrubber.scrub(20_000);
        });
        keepDoing(cleaner::cleanNext);
        keepDoing(() -> read(log, log.endOffset() - readers.nextInt(1 << readers.nextInt(11))));

        try {
            own(log, Integer.getInteger("appends", 6000));
        } finally {
            done.set(true);
        }
        for (Future<?> loop : loops) {
            loop.get();
        }
        assertThat(log.corruption()).isEmpty();
        store.close(OptionalLong.of(1));
        threads.shutdown();
        assertThat(LogVerifier.verify(disk, dir.resolve("orders-0")).findings()).isEmpty();
    }

    private static void own(Log log, int appends) throws IOException {
        var random = new Random(2);
        for (int i = 0, epoch = 0; i < appends; i++) {
            String value = log.endOffset() + "/" + epoch;
            log.appendAsLeader(TestStore.keyed(System.currentTimeMillis(), "k" + random.nextInt(900), value), epoch);
            if (random.nextInt(150) == 0) {
                log.truncateTo(Math.max(log.startOffset(), log.endOffset() - random.nextInt(200)));
                epoch++;
            }
            log.setHighWatermark(log.endOffset() - 20);
            log.advanceStartOffset(log.retentionStartOffset());
        }
    }

    private static void read(Log log, long offset) throws IOException {
        try {
            log.offsetOfMaxTimestamp(offset);
            ByteBuffer batches = TestStore.bytes(log, offset, 2000);
            for (BatchView batch : TestBatches.in(batches)) {
                assertThat(TestBatches.values(batch.bytes()))
                        .isSubsetOf(batch.baseOffset() + "/" + batch.leaderEpoch());
            }
        } catch (SliceTruncatedException overtaken) {
            assertThat(overtaken).hasMessageContaining("truncated");
        } catch (ApiException e) {
            assertThat(e.code()).as(e.getMessage()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
        }
    }

    private void keepDoing(Disk.Work work) {
        loops.add(threads.submit(() -> {
            while (!done.get()) {
                work.run();
            }
            return null;
        }));
    }
}
