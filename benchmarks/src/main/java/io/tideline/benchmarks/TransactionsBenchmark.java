package io.tideline.benchmarks;

import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Table;
import io.tideline.testkit.console.UsageException;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The benchmark of small transactions, committed back to back on Tideline and on Kafka. */
@Command(
        name = "transactions",
        sortOptions = false,
        description =
                "Commits small transactions back to back, on Tideline and on Apache Kafka. Every record is read back and checked.")
final class TransactionsBenchmark implements Callable<Integer> {
    private final Console console = Console.ofThisProcess();
    private final Table table = new Table("CONTENDER", "PRODUCERS", "COMMITS/S", "P50-MS", "P99-MS");
    private int rounds;

    @Option(
            names = "--contenders",
            split = ",",
            paramLabel = "NAME",
            description = "Any of tideline, tideline+kafka-client, kafka. Default: all.")
    private List<SystemUnderTest> systems = SystemUnderTest.PLAIN;

    @Option(
            names = "--producers",
            split = ",",
            paramLabel = "N",
            description = "How many commit at once. Each number is a row. Default: 1,8.")
    private List<Integer> producerCounts = List.of(1, 8);

    @Option(names = "--warmup", paramLabel = "TIME", description = "Shared among the rows. Default: 2m.")
    private Duration warmup = Duration.ofMinutes(2);

    @Option(names = "--duration", paramLabel = "TIME", description = "Of each row. Default: 20s.")
    private Duration duration = Duration.ofSeconds(20);

    @Mixin
    private Workspace workspace = new Workspace();

    @Override
    public Integer call() throws IOException, InterruptedException {
        UsageException.requireAtLeast(1, duration.toSeconds(), "--duration, in seconds,");
        producerCounts.forEach(count -> UsageException.requireAtLeast(1, count, "--producers"));
        if (!SystemUnderTest.PLAIN.containsAll(systems)) {
            throw new UsageException("--contenders must be among " + SystemUnderTest.PLAIN + ".");
        }
        for (SystemUnderTest system : systems) {
            workspace.use(system, files -> {
                try (Testbed testbed = system == SystemUnderTest.KAFKA
                        ? workspace.kafka(files)
                        : workspace.tideline(files, Map.of())) {
                    testbed.start();
                    measure(system, testbed);
                }
            });
        }
        console.println("%s Warm-up %d s, then %d s for each row.%n"
                .formatted(Workspace.machine(), warmup.toSeconds(), duration.toSeconds()));
        console.println(table.toString());
        return 0;
    }

    private void measure(SystemUnderTest system, Testbed testbed) throws InterruptedException {
        console.err().println(system + ": warming up for " + warmup.toSeconds() + " s");
        for (int producers : producerCounts) {
            run(system, testbed, producers, warmup.dividedBy(producerCounts.size()));
        }
        for (int producers : producerCounts) {
            CommitRound round = run(system, testbed, producers, duration);
            table.add(
                    system,
                    producers,
                    MedianAndRange.figure(round.commitsPerSecond()),
                    MedianAndRange.figure(round.latencies().millisAt(50)),
                    MedianAndRange.figure(round.latencies().millisAt(99)));
        }
    }

    private CommitRound run(SystemUnderTest system, Testbed testbed, int producers, Duration length)
            throws InterruptedException {
        String topic = "transactions-" + ++rounds;
        new KafkaAdmin(testbed.cluster().bootstrapServers())
                .createTopic(topic, BenchmarkWorkload.PARTITIONS, BenchmarkWorkload.DEFAULT.topicSettings());
        Await.until("the topic", () -> testbed.isInSync(topic));
        var round = new CommitRound(producers);
        round.write(
                length,
                id -> system == SystemUnderTest.TIDELINE
                        ? TransactionWriter.ofTideline(
                                testbed.tideline().orElseThrow().grpcServers(), id, topic)
                        : TransactionWriter.ofKafka(testbed.cluster().bootstrapServers(), id, topic));
        round.verify(testbed.cluster().bootstrapServers(), topic);
        return round;
    }
}
