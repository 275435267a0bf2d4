package io.tideline.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** The CPU time that a virtual machine's host has withheld. The systems run in turn, so it may hit only one. */
record CpuSteal(long stolenTicks, long allTicks) {
    private static final Path STAT = Path.of("/proc/stat");
    private static final int STEAL_COLUMN = 7;

    /** Empty on systems other than Linux. */
    static Optional<CpuSteal> sinceBoot() throws IOException {
        if (!Files.isReadable(STAT)) {
            return Optional.empty();
        }
        long[] ticks = Arrays.stream(Files.readAllLines(STAT).get(0).split(" +", -1))
                .skip(1)
                .limit(STEAL_COLUMN + 1)
                .mapToLong(Long::parseLong)
                .toArray();
        return Optional.of(
                new CpuSteal(ticks[STEAL_COLUMN], Arrays.stream(ticks).sum()));
    }

    double percentSince(CpuSteal earlier) {
        return 100.0 * (stolenTicks - earlier.stolenTicks) / Math.max(1, allTicks - earlier.allTicks);
    }
}
