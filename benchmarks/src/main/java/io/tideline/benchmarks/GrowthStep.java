package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The measured costs of a cluster of one size. */
record GrowthStep(Duration creation, Footprint footprint, Duration failoverGap, Duration restart) {
    private static final String TOPIC = "growth";

    /** Few enough that each is written every 10 ms, and enough that the victim leads some in every part of the topic. */
    private static final int PROBED_PARTITIONS = 40;

    private static final Duration CALM = Duration.ofSeconds(2);

    /** Creation lasts until every partition has acknowledged a record. */
    static GrowthStep withPartitions(TidelineTestbed testbed, int partitions, Duration idle)
            throws IOException, InterruptedException {
        long start = System.nanoTime();
        createTopic(testbed, partitions);
        Writers.open(List.of(testbed.driver(false, Map.of())), TOPIC, partitions, 1)
                .close();
        return measure(testbed, partitions, since(start), idle);
    }

    /** Each producer connects to every broker. Creation lasts until all of them have had an ack from each. */
    static GrowthStep withConnections(TidelineTestbed testbed, int producers, Duration idle)
            throws IOException, InterruptedException {
        createTopic(testbed, BenchmarkWorkload.PARTITIONS);
        List<Driver> drivers = List.of(testbed.driver(false, Map.of()), testbed.driver(true, Map.of()));
        long start = System.nanoTime();
        Writers connected = Writers.open(drivers, TOPIC, BenchmarkWorkload.PARTITIONS, producers);
        try (connected) {
            return measure(testbed, BenchmarkWorkload.PARTITIONS, since(start), idle);
        }
    }

    private static void createTopic(Testbed testbed, int partitions) throws InterruptedException {
        new KafkaAdmin(testbed.cluster().bootstrapServers())
                .createTopic(TOPIC, partitions, BenchmarkWorkload.DEFAULT.topicSettings());
        awaitInSync(testbed);
    }

    private static GrowthStep measure(TidelineTestbed testbed, int partitions, Duration creation, Duration idle)
            throws IOException, InterruptedException {
        Footprint footprint = Footprint.of(testbed, idle);
        List<Integer> probed = new Random(1)
                .ints(0, partitions)
                .distinct()
                .limit(Math.min(partitions, PROBED_PARTITIONS))
                .boxed()
                .toList();
        try (var probe = new PacedWriter(testbed, SystemUnderTest.TIDELINE, TOPIC, probed)) {
            probe.start();
            awaitInSync(testbed);
            int victim = FailoverFault.KILL.victim(testbed, 0);
            longestGapUntilCalm(probe);
            testbed.cluster().kill(victim);
            Duration gap = longestGapUntilCalm(probe);
            long start = System.nanoTime();
            testbed.restart(victim);
            awaitInSync(testbed);
            Duration restart = since(start);
            probe.finish();
            return new GrowthStep(creation, footprint, gap, restart);
        }
    }

    private static Duration longestGapUntilCalm(PacedWriter probe) throws InterruptedException {
        long calm = System.nanoTime() + CALM.toNanos();
        Await.until("the partitions to take writes", () -> probe.gaps().hasFlowedSince(calm));
        return probe.gaps().takeLongest();
    }

    private static void awaitInSync(Testbed testbed) throws InterruptedException {
        Await.until("every replica to be in sync", () -> testbed.isInSync(TOPIC));
    }

    private static Duration since(long startNanos) {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }
}
