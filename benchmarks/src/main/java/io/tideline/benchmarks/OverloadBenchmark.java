package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Load;
import io.tideline.chaos.load.LoadRun;
import io.tideline.chaos.load.Throughput;
import io.tideline.client.Consumer;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The benchmark that offers a cluster twice the load it can take, beside consumers that never read. */
@Command(
        name = "overload",
        sortOptions = false,
        description =
                "Offers Tideline twice what it can take, beside consumers that never read. Exits with 1 if a write fails, memory keeps growing or a broker is fenced.")
final class OverloadBenchmark implements Callable<Integer> {
    private static final int VALUE_BYTES = 1024;

    /** Enough to saturate the cluster. The overload has twice as many. */
    private static final int PRODUCERS = 4;

    /** Enough to fill a fetch, and too few for retention to have taken them. */
    private static final int RECORDS_BEHIND = 2_000;

    private static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);

    private final Console console = Console.ofThisProcess();

    @Option(
            names = "--warmup",
            paramLabel = "TIME",
            description = "At full speed. Its last third shows what the cluster can take. Default: 2m.")
    private Duration warmup = Duration.ofMinutes(2);

    @Option(
            names = "--duration",
            paramLabel = "TIME",
            description = "Of the schedule. Writing it takes about twice as long. Default: 60s.")
    private Duration duration = Duration.ofSeconds(60);

    @Mixin
    private Workspace workspace = new Workspace();

    @Override
    public Integer call() throws IOException, InterruptedException {
        UsageException.requireAtLeast(3, warmup.toSeconds(), "--warmup, in seconds,");
        UsageException.requireAtLeast(1, duration.toSeconds(), "--duration, in seconds,");
        EndlessTopic.use(workspace, this::measure);
        return 0;
    }

    private void measure(TidelineTestbed testbed) throws IOException, InterruptedException {
        ClusterChangeCounts before = testbed.changeCounts().orElseThrow();
        write(testbed, PRODUCERS, OptionalInt.empty(), warmup.multipliedBy(2).dividedBy(3));
        int offered = (int) (2
                * write(testbed, PRODUCERS, OptionalInt.empty(), warmup.dividedBy(3))
                        .recordsPerSecond());

        List<Long> resident = new ArrayList<>();
        try (var stalled = new StalledConsumers();
                Consumer offsets = Consumer.create(Map.of(
                        "bootstrap.servers", testbed.tideline().orElseThrow().grpcServers()))) {
            stalled.connect(testbed.cluster().ports());
            var writing = BackgroundTask.start(
                    "The overload", () -> write(testbed, 2 * PRODUCERS, OptionalInt.of(offered), duration));
            do {
                stalled.askFrom(recentOffsets(offsets));
                Thread.sleep(LOOK_INTERVAL.toMillis());
                resident.add(ResourceUsage.residentBytes(testbed.processes()));
            } while (!writing.isDone());
            double taken = writing.result().recordsPerSecond();
            judge(
                    new OverloadOutcome(
                            offered,
                            taken,
                            resident,
                            testbed.changeCounts().orElseThrow().since(before)),
                    stalled.dropped());
        }
    }

    private void judge(OverloadOutcome outcome, int dropped) throws IOException {
        console.println("%s Offered %,.0f records a second, and %,.0f were taken. No write failed."
                .formatted(Workspace.machine(), outcome.offered(), outcome.taken()));
        console.println("Peak resident memory in each third of the run: %,d, %,d and %,d MiB."
                .formatted(outcome.peakInThird(0) >> 20, outcome.peakInThird(1) >> 20, outcome.peakInThird(2) >> 20));
        console.println(
                "%s. Brokers hung up on %d of the consumers that never read.".formatted(outcome.changes(), dropped));
        if (!outcome.faults().isEmpty()) {
            throw new CommandFailure(String.join(" ", outcome.faults()));
        }
    }

    /** Half of the producers are Tideline's, and half Kafka's. */
    private static Throughput write(TidelineTestbed testbed, int producers, OptionalInt rate, Duration length)
            throws InterruptedException {
        Map<String, String> settings = BenchmarkWorkload.DEFAULT.producerSettings();
        List<Driver> drivers = List.of(testbed.driver(false, settings), testbed.driver(true, settings));
        var load = new Load(VALUE_BYTES, false, rate, length, Integer.MAX_VALUE, producers);
        try (var writers = Writers.open(drivers, EndlessTopic.NAME, BenchmarkWorkload.PARTITIONS, producers)) {
            return new LoadRun(load, BenchmarkWorkload.PARTITIONS).writeTogether(writers.all());
        }
    }

    private static Map<TopicPartition, Long> recentOffsets(Consumer consumer) {
        List<TopicPartition> partitions = IntStream.range(0, BenchmarkWorkload.PARTITIONS)
                .mapToObj(partition -> new TopicPartition(EndlessTopic.NAME, partition))
                .toList();
        Map<TopicPartition, Long> offsets = new HashMap<>(consumer.endOffsets(partitions));
        offsets.replaceAll((partition, end) -> Math.max(0, end - RECORDS_BEHIND));
        return offsets;
    }
}
