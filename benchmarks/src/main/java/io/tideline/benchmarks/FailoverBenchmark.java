package io.tideline.benchmarks;

import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import io.tideline.testkit.local.LocalClusterBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The benchmark of how long writes stop when a broker fails. */
@Command(
        name = "failover",
        sortOptions = false,
        description = "Measures the longest gap between a partition's acks when a broker fails, with default settings."
                + " Every record is read back and checked.")
final class FailoverBenchmark implements Callable<Integer> {
    private final Console console = Console.ofThisProcess();
    private final FailoverResults results = new FailoverResults();

    @Option(names = "--trials", paramLabel = "N", description = "Of each fault on Tideline. Default: 20.")
    private int trials = 20;

    @Option(names = "--kafka-trials", paramLabel = "N", description = "Of each fault on Kafka. Default: 3.")
    private int kafkaTrials = 3;

    @Option(
            names = "--faults",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
    private List<FailoverFault> faults = List.of(FailoverFault.values());

    @Mixin
    private Workspace workspace = new Workspace();

    @Override
    public Integer call() throws IOException, InterruptedException {
        UsageException.requireAtLeast(0, trials, "--trials");
        UsageException.requireAtLeast(0, kafkaTrials, "--kafka-trials");
        try {
            for (var stage : byStage(faults, trials).entrySet()) {
                workspace.use("tideline", files -> measure(tideline(files, stage.getKey()), stage.getValue(), trials));
            }
            for (var stage : byStage(
                            faults.stream()
                                    .filter(FailoverFault::isTriedOnKafka)
                                    .toList(),
                            kafkaTrials)
                    .values()) {
                workspace.use("kafka", files -> measure(workspace.kafka(files), stage, kafkaTrials));
            }
        } finally {
            // Print even after a failure: the trials before it took minutes, and are still valid.
            console.println(Workspace.machine() + " The longest gap between two acks of a partition, in each trial.\n");
            console.println(results.toString());
        }
        return 0;
    }

    private static Map<FailoverFault.Stage, List<FailoverFault>> byStage(List<FailoverFault> faults, int trials) {
        return trials == 0
                ? Map.of()
                : faults.stream()
                        .collect(Collectors.groupingBy(FailoverFault::stage, LinkedHashMap::new, Collectors.toList()));
    }

    private Testbed tideline(Path files, FailoverFault.Stage stage) throws IOException {
        LocalClusterBuilder builder = workspace.builder(files, Map.of());
        return new TidelineTestbed(stage.proxied() ? builder.proxied() : builder, Optional.empty());
    }

    private void measure(Testbed testbed, List<FailoverFault> ofStage, int count)
            throws IOException, InterruptedException {
        try (testbed;
                var running = new FailoverTrials(testbed, ofStage.get(0).stage().partitions())) {
            testbed.start();
            running.start();
            for (FailoverFault fault : ofStage) {
                for (int trial = 1; trial <= count; trial++) {
                    FailoverTrials.Outcome outcome = running.run(fault, trial);
                    results.add(fault, outcome);
                    console.err().printf("%s, %d of %d, %s%n", fault, trial, count, FailoverResults.describe(outcome));
                }
            }
            console.err().printf("Read back and checked %,d records.%n", running.verify());
        }
    }
}
