package io.tideline.benchmarks;

import io.tideline.chaos.history.RecordChecker;
import io.tideline.chaos.load.Driver;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Trials on one cluster, under a load that never pauses. Each starts with every replica in sync and every leader preferred. */
final class FailoverTrials implements AutoCloseable {
    private static final String TOPIC = "failover";
    private static final Duration WARM_UP = Duration.ofSeconds(3);

    /** Writes must go on for this long after a change before it counts as over. */
    private static final Duration AFTERMATH = Duration.ofMillis(200);

    /** Over twice the time that brokers take to suspect each other, so that mutual fencing would have begun. */
    private static final Duration CUT_HELD = Duration.ofSeconds(5);

    /**
     * The longest gaps of one trial, from the fault, from the repair, and from the return to preferred leaders.
     *
     * @param changes counted while a link was cut
     */
    record Outcome(
            int victim,
            Map<SystemUnderTest, Duration> fault,
            Map<SystemUnderTest, Duration> rejoin,
            Map<SystemUnderTest, Duration> handBack,
            Optional<ClusterChangeCounts> changes) {}

    private final Testbed testbed;
    private final KafkaAdmin admin;
    private final int partitions;
    private final List<PacedWriter> writers = new ArrayList<>();

    FailoverTrials(Testbed testbed, int partitions) {
        this.testbed = testbed;
        this.admin = new KafkaAdmin(testbed.cluster().bootstrapServers());
        this.partitions = partitions;
    }

    void start() throws InterruptedException {
        admin.createTopic(TOPIC, partitions, BenchmarkWorkload.DEFAULT.topicSettings());
        awaitInSync();
        List<Integer> all = IntStream.range(0, partitions).boxed().toList();
        for (SystemUnderTest system : testbed.tideline().isPresent()
                ? List.of(SystemUnderTest.TIDELINE, SystemUnderTest.TIDELINE_WITH_KAFKA_CLIENT)
                : List.of(SystemUnderTest.KAFKA)) {
            writers.add(new PacedWriter(testbed, system, TOPIC, all));
        }
        writers.forEach(PacedWriter::start);
        gapsUntil(System.nanoTime() + WARM_UP.toNanos(), writers);
    }

    Outcome run(FailoverFault fault, int trial) throws IOException, InterruptedException {
        int victim = fault.victim(testbed, trial);
        Optional<ClusterChangeCounts> before =
                fault == FailoverFault.CUT_LINK ? testbed.changeCounts() : Optional.empty();
        gapsUntilCalm(writers);

        FailoverFault.Repair repair = fault.inject(testbed, victim, trial);
        // Kafka's producer waits out request.timeout.ms, 30 s, for a request that hangs, whichever broker it talks to.
        List<PacedWriter> timed = fault.leavesRequestsHanging() ? writers.subList(0, 1) : writers;
        var ofFault = fault == FailoverFault.CUT_LINK
                ? gapsUntil(System.nanoTime() + CUT_HELD.toNanos(), timed)
                : gapsUntilCalm(timed);
        Optional<ClusterChangeCounts> changes =
                before.isPresent() ? testbed.changeCounts().map(now -> now.since(before.get())) : before;

        repair.run();
        if (fault.leavesRequestsHanging()) {
            testbed.readmit(victim);
        }
        awaitInSync();
        var ofRejoin = gapsUntilCalm(writers);
        ofRejoin.keySet().retainAll(ofFault.keySet());

        Map<SystemUnderTest, Duration> ofHandBack = Map.of();
        if (admin.electPreferredLeaders(TOPIC)) {
            Await.until("preferred leaders", () -> !admin.electPreferredLeaders(TOPIC));
            ofHandBack = gapsUntilCalm(writers);
        }
        return new Outcome(victim, ofFault, ofRejoin, ofHandBack, changes);
    }

    /** Ends the load and reads it all back. Returns the number of records. */
    long verify() throws InterruptedException {
        long[] written = new long[PacedWriter.WRITERS];
        for (PacedWriter writer : writers) {
            written[writer.index()] = writer.finish();
        }
        var checker = new RecordChecker(partitions, written.length);
        Driver.Sink sink = PacedWriter.checkedBy(checker, partitions, written);
        try (Driver.Reader reader = testbed.driver(true, Map.of()).openReader(TOPIC)) {
            Await.until("the topic to be read", () -> {
                for (long until = System.nanoTime() + AFTERMATH.toNanos(); System.nanoTime() - until < 0; ) {
                    reader.poll(AFTERMATH, sink);
                }
                return reader.isAtEnd();
            });
        }
        checker.requireExactly(written);
        return checker.count();
    }

    @Override
    public void close() {
        writers.forEach(PacedWriter::close);
    }

    private void awaitInSync() throws InterruptedException {
        Await.until("every replica to be in sync", () -> testbed.isInSync(TOPIC));
    }

    private static Map<SystemUnderTest, Duration> gapsUntilCalm(List<PacedWriter> timed) throws InterruptedException {
        awaitFlowSince(System.nanoTime(), timed);
        return gapsUntil(System.nanoTime() + AFTERMATH.toNanos(), timed);
    }

    private static Map<SystemUnderTest, Duration> gapsUntil(long time, List<PacedWriter> timed)
            throws InterruptedException {
        awaitFlowSince(time, timed);
        Map<SystemUnderTest, Duration> gaps = new EnumMap<>(SystemUnderTest.class);
        timed.forEach(writer -> gaps.put(writer.system(), writer.gaps().takeLongest()));
        return gaps;
    }

    private static void awaitFlowSince(long time, List<PacedWriter> timed) throws InterruptedException {
        Await.until(
                "every partition to take writes",
                () -> timed.stream().allMatch(writer -> writer.gaps().hasFlowedSince(time)));
    }
}
