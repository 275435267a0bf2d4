package io.tideline.benchmarks.micro;

import io.tideline.record.BatchValidator;
import io.tideline.record.Compression;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The time to build or validate one batch of 16 KiB. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class CodecBenchmark {

    @Param({"100", "1024"})
    public int valueBytes;

    @Param({"NONE", "LZ4"})
    public Compression compression;

    private SampleBatches batches;
    private ByteBuffer built;

    @Setup
    public void prepare() {
        batches = new SampleBatches(valueBytes);
        built = new SampleBatches(valueBytes).build(1, compression);
    }

    @Benchmark
    public ByteBuffer build() {
        return batches.build(1, compression);
    }

    @Benchmark
    public void validate() {
        BatchValidator.validate(built, Integer.MAX_VALUE);
    }
}
