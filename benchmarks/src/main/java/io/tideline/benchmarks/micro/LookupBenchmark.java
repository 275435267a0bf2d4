package io.tideline.benchmarks.micro;

import io.tideline.log.Log;
import io.tideline.log.read.LogSlice;
import io.tideline.record.Compression;
import java.io.IOException;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The time to find a record at random, in a log of 256 MiB that is in the page cache. Its timestamp is its offset. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class LookupBenchmark {

    private static final long LOG_BYTES = 256 << 20;

    private final SplittableRandom random = new SplittableRandom(1);
    private StandaloneLog lone;
    private long end;

    @Setup
    public void fill() throws IOException {
        lone = StandaloneLog.temporary();
        Log log = lone.log();
        var batches = new SampleBatches(1024);
        while (log.sizeInBytes() < LOG_BYTES) {
            log.appendAsLeader(batches.build(log.endOffset(), Compression.NONE), 0);
        }
        end = log.endOffset();
    }

    @TearDown
    public void delete() throws IOException {
        lone.delete();
    }

    @Benchmark
    public long byOffset() throws IOException {
        try (LogSlice slice = lone.log().read(random.nextLong(end), end, 1)) {
            return slice.endOffset();
        }
    }

    @Benchmark
    public Object byTime() throws IOException {
        return lone.log().offsetForTime(random.nextLong(end), end).orElseThrow();
    }
}
