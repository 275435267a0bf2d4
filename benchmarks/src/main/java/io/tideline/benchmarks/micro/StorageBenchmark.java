package io.tideline.benchmarks.micro;

import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.Throttle;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.LocalDisk;
import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import java.util.Random;

/** The benchmark of one log without a broker: what its size costs, and how fast it compacts. Needs 11 GB of disk. */
public final class StorageBenchmark {
    private static final Disk DISK = new LocalDisk();
    private static final long GB = 1_000_000_000;
    private static final int LOOKUPS = 30_000;
    private static final int KEYS = 10_000_000;

    private interface Step {
        void run() throws IOException;
    }

    private interface Lookup {
        void run(long target) throws IOException;
    }

    private final StandaloneLog lone;
    private final Random random = new Random(1);

    private StorageBenchmark(Path dir, Map<String, String> topic) throws IOException {
        this.lone = new StandaloneLog(dir, topic);
    }

    public static void main(String[] args) throws IOException {
        Path dir = Files.createTempDirectory("tideline-storage");
        try {
            new StorageBenchmark(dir.resolve("size"), Map.of()).measureSize();
            DISK.deleteTree(dir.resolve("size"));
            new StorageBenchmark(dir.resolve("keys"), Map.of("cleanup.policy", "compact", "segment.bytes", "134217728"))
                    .measureCompaction();
        } finally {
            DISK.deleteTree(dir);
        }
    }

    /** Batches of sixteen 1 KiB records. A record's timestamp is its offset. */
    private void measureSize() throws IOException {
        byte[] value = new byte[1024];
        for (long size : List.of(GB, 10 * GB)) {
            for (long bytes = lone.log().sizeInBytes(); bytes < size; ) {
                var batch = new BatchBuilder(17 << 10);
                for (int i = 0; i < 16; i++) {
                    batch.append(lone.log().endOffset() + i, null, value, List.of());
                }
                bytes += batch.sizeInBytes();
                lone.log().appendAsLeader(batch.build(Compression.NONE), 0);
            }
            long end = lone.log().endOffset();
            double restart = medianMicros(21, lone::restart);
            String byOffset =
                    lookUpTwice(end, offset -> lone.log().read(offset, end, 1).close());
            String byTime = lookUpTwice(end, timestamp -> lone.log().offsetForTime(timestamp, end));
            ManagementFactory.getMemoryMXBean().gc();
            System.out.printf(
                    "%2d GB: clean restart %.1f ms, offset lookup %s, time lookup %s, heap %.1f MB%n",
                    size / GB,
                    restart / 1000,
                    byOffset,
                    byTime,
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6);
        }
        lone.close();
    }

    /** Each key is written twice, with a 100-byte value. */
    private void measureCompaction() throws IOException {
        byte[] value = new byte[100];
        for (long written = 0; written < 2L * KEYS; ) {
            var batch = new BatchBuilder(17 << 10);
            for (int i = 0; i < 125; i++, written++) {
                batch.append(
                        1,
                        ByteBuffer.allocate(Long.BYTES).putLong(written % KEYS).array(),
                        value,
                        List.of());
            }
            lone.log().appendAsLeader(batch.build(Compression.NONE), 0);
        }
        lone.log().setHighWatermark(lone.log().endOffset());
        long before = lone.log().sizeInBytes();
        var cleaner = new LogCleaner(lone.store()::compactors, 128 << 20, Throttle.NONE);
        long start = System.nanoTime();
        int passes = 0;
        while (cleaner.cleanNext()) {
            passes++;
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        System.out.printf(
                "%d keys: %.0f MB to %.0f MB in %d passes and %.1f s, %.0f MB/s%n",
                KEYS, before / 1e6, lone.log().sizeInBytes() / 1e6, passes, seconds, before / 1e6 / seconds);
        lone.close();
    }

    /** A first lookup pays for a disk read if the kernel has dropped that page. A repeat shows the cost of the search. */
    private String lookUpTwice(long end, Lookup lookup) throws IOException {
        long[] targets = random.longs(LOOKUPS, 0, end).toArray();
        PrimitiveIterator.OfLong first = Arrays.stream(targets).iterator();
        PrimitiveIterator.OfLong again = Arrays.stream(targets).iterator();
        return "%.1f us (repeated: %.1f us)"
                .formatted(
                        medianMicros(LOOKUPS, () -> lookup.run(first.nextLong())),
                        medianMicros(LOOKUPS, () -> lookup.run(again.nextLong())));
    }

    private static double medianMicros(int runs, Step step) throws IOException {
        long[] nanos = new long[runs];
        for (int i = 0; i < runs; i++) {
            long start = System.nanoTime();
            step.run();
            nanos[i] = System.nanoTime() - start;
        }
        Arrays.sort(nanos);
        return nanos[runs / 2] / 1000.0;
    }
}
