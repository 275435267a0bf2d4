package io.tideline.benchmarks;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * The resources of an idle cluster. CPU and resident memory are totals with ZooKeeper, and the rest are one broker's.
 */
record Footprint(double idleCores, long residentBytes, long liveHeapBytes, long openFiles) {
    /** The first half of the time is not measured, so that the compilers and other background work can finish. */
    static Footprint of(TidelineTestbed testbed, Duration idle) throws IOException, InterruptedException {
        List<ProcessHandle> servers = testbed.processes();
        Thread.sleep(idle.toMillis() / 2);
        Duration before = ResourceUsage.cpu(servers);
        long start = System.nanoTime();
        Thread.sleep(idle.toMillis() / 2);
        double cores = ResourceUsage.cpu(servers).minus(before).toNanos() / (double) (System.nanoTime() - start);
        long resident = ResourceUsage.residentBytes(servers);
        ProcessHandle broker = testbed.brokers().get(0);
        long files = ResourceUsage.openFiles(broker);
        return new Footprint(cores, resident, ResourceUsage.liveHeapBytes(broker), files);
    }
}
