package io.tideline.benchmarks;

import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The benchmark of how a cluster's costs grow with its partitions and connections. */
@Command(
        name = "growth",
        sortOptions = false,
        description =
                "Measures how Tideline's costs grow with its partitions and its connections. Each size gets a new cluster.")
final class GrowthBenchmark implements Callable<Integer> {
    private static final double MEBIBYTE = 1 << 20;

    private final Console console = Console.ofThisProcess();

    @Option(names = "--partitions", split = ",", paramLabel = "N", description = "Default: 100,1000,10000. 0 for none.")
    private List<Integer> partitions = List.of(100, 1_000, 10_000);

    @Option(
            names = "--connections",
            split = ",",
            paramLabel = "N",
            description = "To each broker. Default: 100,1000. 0 for none.")
    private List<Integer> connections = List.of(100, 1_000);

    @Option(
            names = "--idle",
            paramLabel = "TIME",
            description = "How long each cluster rests. CPU is counted in the second half. Default: 20s.")
    private Duration idle = Duration.ofSeconds(20);

    @Mixin
    private Workspace workspace = new Workspace();

    private interface Measurement {
        GrowthStep take(TidelineTestbed testbed, int count, Duration idle) throws IOException, InterruptedException;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        UsageException.requireAtLeast(1, idle.toSeconds(), "--idle, in seconds,");
        partitions.forEach(count -> UsageException.requireAtLeast(0, count, "--partitions"));
        connections.forEach(count -> UsageException.requireAtLeast(0, count, "--connections"));
        console.println(Workspace.machine() + " In brackets, the ratio to the row above.");
        measureSeries("Connections", connections, GrowthStep::withConnections);
        measureSeries("Partitions", partitions, GrowthStep::withPartitions);
        return 0;
    }

    private void measureSeries(String what, List<Integer> counts, Measurement measurement)
            throws IOException, InterruptedException {
        SortedMap<Integer, GrowthStep> steps = new TreeMap<>();
        try {
            for (int count : counts.stream().filter(count -> count > 0).sorted().toList()) {
                workspace.use(what + ", " + count, files -> {
                    try (var testbed = workspace.tideline(files, Map.of())) {
                        testbed.start();
                        steps.put(count, measurement.take(testbed, count, idle));
                    }
                });
            }
        } finally {
            // Print even after a failure: the largest size is the likeliest to fail, and the others are still valid.
            if (!steps.isEmpty()) {
                console.println("\n" + tableOf(what, steps).toMarkdown());
            }
        }
    }

    private static ResultTable tableOf(String what, SortedMap<Integer, GrowthStep> steps) {
        var table = new ResultTable(
                what,
                "Creation, s",
                "Idle CPU, % of a core",
                "Resident, MiB",
                "A broker's live heap, MiB",
                "A broker's open files",
                "Failover gap, ms",
                "Restart, s");
        double[] above = {};
        for (var step : steps.entrySet()) {
            double[] figures = figuresOf(step.getKey(), step.getValue());
            Object[] cells = new Object[figures.length];
            for (int column = 0; column < figures.length; column++) {
                boolean compared = column < above.length && above[column] > 0;
                cells[column] = MedianAndRange.figure(figures[column])
                        + (compared ? " (" + MedianAndRange.figure(figures[column] / above[column]) + "x)" : "");
            }
            table.add(cells);
            above = figures;
        }
        return table;
    }

    private static double[] figuresOf(int count, GrowthStep step) {
        Footprint footprint = step.footprint();
        return new double[] {
            count,
            step.creation().toMillis() / 1e3,
            footprint.idleCores() * 100,
            footprint.residentBytes() / MEBIBYTE,
            footprint.liveHeapBytes() / MEBIBYTE,
            (double) footprint.openFiles(),
            step.failoverGap().toNanos() / 1e6,
            step.restart().toMillis() / 1e3
        };
    }
}
