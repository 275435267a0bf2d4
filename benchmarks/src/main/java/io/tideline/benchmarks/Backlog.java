package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Load;
import io.tideline.chaos.load.LoadRun;
import io.tideline.chaos.load.Throughput;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalInt;

/** Records that are written once and read many times, from the page cache or from the disk. */
record Backlog(ScratchTopic topic, LoadRun round, long bytes) {
    private static final BenchmarkWorkload SHAPE = BenchmarkWorkload.LARGE_BATCHES;
    private static final int VALUE_BYTES = 1024;
    private static final double MIN_COLD_SHARE = 0.9;

    /** Writes the backlog with Kafka's producer, so that every consumer reads the same kind of batches. */
    static Backlog write(Testbed cluster, int mebibytes) throws IOException, InterruptedException {
        var topic = ScratchTopic.create(cluster, SHAPE);
        int records = Math.toIntExact(((long) mebibytes << 20) / VALUE_BYTES);
        var round = new LoadRun(
                new Load(VALUE_BYTES, false, OptionalInt.empty(), Duration.ofHours(1), records), SHAPE.partitions());
        long bytes;
        Driver driver = cluster.driver(true, SHAPE.producerSettings());
        try (Driver.Writer writer = driver.openWriter(topic.name())) {
            writer.greet(SHAPE.partitions());
            bytes = round.write(writer).bytes();
        }
        try (Driver.Reader reader = driver.openReader(topic.name())) {
            round.readBack(reader);
        }
        // A dirty page cannot be evicted, and would be written back in the middle of some other measurement.
        for (Path segment : topic.segments()) {
            try (var channel = FileChannel.open(segment)) {
                channel.force(true);
            }
        }
        return new Backlog(topic, round, bytes);
    }

    Driver.Reader open(Driver driver) {
        return driver.openReader(topic.name());
    }

    /** Reads and checks the whole backlog. */
    Throughput drain(Driver.Reader reader) throws InterruptedException {
        return round.readAgain(reader);
    }

    /** Drops every replica's segments from the page cache. GNU dd does that with posix_fadvise, which needs no privilege. */
    void evict() throws IOException, InterruptedException {
        for (Path segment : topic.segments()) {
            Subprocess.of("dd", "if=" + segment, "iflag=nocache", "count=0").run();
        }
    }

    /** The kernel may ignore the advice, and then the figure would be that of a warm read. */
    void requireCold(long readFromDisk) {
        if (readFromDisk < bytes * MIN_COLD_SHARE) {
            throw new CommandFailure(
                    "The backlog was not cold: the brokers read %,d of its %,d bytes from the disk. Name a local disk with --dir, or leave out cold-backlog."
                            .formatted(readFromDisk, bytes));
        }
    }
}
