package io.tideline.benchmarks.micro;

import io.tideline.record.Compression;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The time to append one batch of 16 KiB to the page cache. Each iteration has a new log, which bounds the disk. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class AppendBenchmark {

    private final ByteBuffer batch = new SampleBatches(1024).build(1, Compression.NONE);
    private StandaloneLog lone;

    @Setup(Level.Iteration)
    public void open() throws IOException {
        lone = StandaloneLog.temporary();
    }

    @TearDown(Level.Iteration)
    public void delete() throws IOException {
        lone.delete();
    }

    @Benchmark
    public Object appendAsLeader() throws IOException {
        return lone.log().appendAsLeader(batch, 0);
    }
}
