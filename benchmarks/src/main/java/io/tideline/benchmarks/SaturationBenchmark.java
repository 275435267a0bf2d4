package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Load;
import io.tideline.chaos.load.LoadRun;
import io.tideline.chaos.load.Throughput;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The benchmark that checks that no leader or ISR changes under the highest load. */
@Command(
        name = "saturation",
        sortOptions = false,
        description =
                "Writes to Tideline as fast as it goes, with no fault. Exits with 1 if a leader or an ISR changes.")
final class SaturationBenchmark implements Callable<Integer> {
    private static final int VALUE_BYTES = 1024;

    private final Console console = Console.ofThisProcess();

    @Option(names = "--duration", paramLabel = "TIME", description = "Default: 10m.")
    private Duration duration = Duration.ofMinutes(10);

    @Mixin
    private Workspace workspace = new Workspace();

    @Override
    public Integer call() throws IOException, InterruptedException {
        UsageException.requireAtLeast(1, duration.toSeconds(), "--duration, in seconds,");
        EndlessTopic.use(workspace, this::measure);
        return 0;
    }

    private void measure(TidelineTestbed testbed) throws IOException, InterruptedException {
        ClusterChangeCounts before = testbed.changeCounts().orElseThrow();
        Throughput written = saturate(testbed);
        ClusterChangeCounts changes = testbed.changeCounts().orElseThrow().since(before);
        console.println("%s %,d MB in %d s."
                .formatted(
                        Workspace.machine(),
                        written.bytes() / 1_000_000,
                        written.elapsed().toSeconds()));
        console.println(changes + ".");
        if (!changes.equals(ClusterChangeCounts.NO_CHANGE)) {
            throw new CommandFailure("Load alone changed the cluster. The brokers' logs say why.");
        }
    }

    /** Large batches strain the disk and small ones the event loops, so both run at once. */
    private Throughput saturate(TidelineTestbed testbed) throws InterruptedException {
        var beside = BackgroundTask.start(
                "Kafka's producer", () -> write(testbed.driver(true, BenchmarkWorkload.DEFAULT.producerSettings())));
        Throughput own = write(testbed.driver(false, BenchmarkWorkload.LARGE_BATCHES.producerSettings()));
        Throughput other = beside.result();
        return new Throughput(own.records() + other.records(), own.bytes() + other.bytes(), own.elapsed());
    }

    private Throughput write(Driver driver) throws InterruptedException {
        var load = new Load(VALUE_BYTES, false, OptionalInt.empty(), duration, Integer.MAX_VALUE);
        try (Driver.Writer writer = driver.openWriter(EndlessTopic.NAME)) {
            return new LoadRun(load, BenchmarkWorkload.PARTITIONS).write(writer);
        }
    }
}
