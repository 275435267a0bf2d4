package io.tideline.benchmarks;

import com.google.common.base.Stopwatch;
import io.tideline.client.Admin;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The figures of one copy of a backlog into Tideline, as seen by its high watermarks.
 *
 * @param recordsPerSecond from the first look that found a record, so that a copier's slow start does not count
 */
record BacklogCopy(
        Duration untilFirst, double recordsPerSecond, Duration cpu, long peakBrokerBytes, long peakTotalBytes) {
    private static final Duration LOOK_EVERY = Duration.ofMillis(100);
    private static final Duration LONGEST_STALL = Duration.ofMinutes(3);

    /** @param copiers the processes that copy, other than the brokers */
    static BacklogCopy watch(
            Admin admin, String topic, long records, List<ProcessHandle> brokers, List<ProcessHandle> copiers)
            throws IOException, InterruptedException {
        List<ProcessHandle> all =
                Stream.concat(brokers.stream(), copiers.stream()).toList();
        Stopwatch clock = Stopwatch.createStarted();
        long first = awaitMoreThan(0, admin, topic);
        Duration untilFirst = clock.elapsed();
        Duration cpuBefore = ResourceUsage.cpu(all);
        for (long copied = first; copied < records; ) {
            copied = awaitMoreThan(copied, admin, topic);
        }
        double seconds = clock.elapsed().minus(untilFirst).toNanos() / 1e9;
        Duration cpu = ResourceUsage.cpu(all).minus(cpuBefore);
        long largest = 0;
        long total = 0;
        for (ProcessHandle process : all) {
            long peak = ResourceUsage.peakResidentBytes(process);
            total += peak;
            largest = brokers.contains(process) ? Math.max(largest, peak) : largest;
        }
        return new BacklogCopy(untilFirst, (records - first) / seconds, cpu, largest, total);
    }

    private static long awaitMoreThan(long before, Admin admin, String topic) throws InterruptedException {
        for (Stopwatch stall = Stopwatch.createStarted(); stall.elapsed().compareTo(LONGEST_STALL) < 0; ) {
            Thread.sleep(LOOK_EVERY.toMillis());
            if (before > 0
                    || admin.listTopics().stream().anyMatch(each -> each.name().equals(topic))) {
                long copied = admin.describeTopic(topic).partitions().stream()
                        .flatMap(partition -> partition.offsets().stream())
                        .mapToLong(offsets -> offsets.highWatermark())
                        .sum();
                if (copied > before) {
                    return copied;
                }
            }
        }
        throw new CommandFailure("The copy has stalled after %,d records.".formatted(before));
    }
}
