package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Load;
import io.tideline.chaos.load.LoadRun;
import io.tideline.chaos.load.Throughput;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The runner of workloads on one cluster, in short rounds. Each round has a topic of its own, which is read back,
 * checked and deleted outside the timed part. So the disk never fills, and no round pays for the one before.
 */
final class Sampler {
    private static final Duration MAX_ROUND = Duration.ofSeconds(10);
    private static final Duration MIN_ROUND = Duration.ofMillis(500);
    private static final Duration MAX_DRAIN = Duration.ofMinutes(10);

    /** Enough for each of two systems to run each workload about twice, including the reading back. */
    private static final int WARM_UP_TURNS = 8;

    private final Testbed cluster;
    private final int backlogMebibytes;
    private @Nullable Backlog backlog;

    private interface Phase {
        Throughput run() throws InterruptedException;
    }

    Sampler(Testbed cluster, int backlogMebibytes) {
        this.cluster = cluster;
        this.backlogMebibytes = backlogMebibytes;
    }

    /** Runs each system and workload in turn until {@code duration} has passed, however many share the cluster. */
    void warmUp(List<SystemUnderTest> systems, List<BenchmarkWorkload> workloads, Duration duration)
            throws IOException, InterruptedException {
        Duration turn = duration.dividedBy((long) WARM_UP_TURNS * workloads.size());
        long deadline = System.nanoTime() + duration.toNanos();
        for (int taken = 0; System.nanoTime() - deadline < 0; taken++) {
            int pass = taken / workloads.size();
            sample(systems.get(pass % systems.size()), workloads.get(taken % workloads.size()), turn);
        }
    }

    /** @param duration of the measured parts together */
    Sample sample(SystemUnderTest system, BenchmarkWorkload workload, Duration duration)
            throws IOException, InterruptedException {
        Driver driver = cluster.driver(system.usesKafkaClient(), workload.producerSettings());
        if (workload == BenchmarkWorkload.CONSUME) {
            // An unmeasured first read brings the backlog into the page cache.
            consume(driver, new Sample());
        }
        var sample = new Sample();
        Duration remaining = duration;
        do {
            if (workload == BenchmarkWorkload.CONSUME) {
                consume(driver, sample);
            } else {
                produce(driver, workload, remaining.compareTo(MAX_ROUND) < 0 ? remaining : MAX_ROUND, sample);
            }
            remaining = duration.minus(sample.throughput().elapsed());
        } while (remaining.compareTo(MIN_ROUND) > 0);
        return sample;
    }

    private void consume(Driver driver, Sample sample) throws IOException, InterruptedException {
        Backlog records = backlog();
        try (Driver.Reader reader = records.open(driver)) {
            measure(sample, () -> records.drain(reader));
        }
    }

    private void produce(Driver driver, BenchmarkWorkload workload, Duration duration, Sample sample)
            throws IOException, InterruptedException {
        var topic = ScratchTopic.create(cluster, workload);
        Load load = workload.load(workload == BenchmarkWorkload.COLD_BACKLOG ? MAX_DRAIN : duration);
        var round = new LoadRun(load, workload.partitions());
        try (var writers = Writers.open(List.of(driver), topic.name(), workload.partitions(), load.writers())) {
            if (workload == BenchmarkWorkload.COLD_BACKLOG) {
                writeDuringColdDrain(driver, round, writers.first(), sample);
            } else if (load.rate().isEmpty()) {
                measure(sample, () -> round.writeTogether(writers.all()));
            } else {
                try (Driver.Reader follower = driver.openReader(topic.name())) {
                    measure(sample, () -> round.writeAndFollow(writers.first(), follower));
                }
            }
        }
        try (Driver.Reader reader = driver.openReader(topic.name())) {
            round.readBack(reader);
        }
        sample.acks().add(round.ackLatencies());
        sample.endToEnd().add(round.endToEndLatencies());
        topic.delete();
    }

    /** The writing ends with the drain, or a system that drains sooner would dilute its tail with quiet time. */
    private void writeDuringColdDrain(Driver driver, LoadRun round, Driver.Writer writer, Sample sample)
            throws IOException, InterruptedException {
        Backlog cold = backlog();
        try (Driver.Reader reader = cold.open(driver)) {
            cold.evict();
            long readBefore = ResourceUsage.diskReadBytes(cluster.brokers());
            measure(sample, () -> {
                var writing = BackgroundTask.start("The producer", () -> round.write(writer));
                Throughput drained;
                try {
                    drained = cold.drain(reader);
                } finally {
                    round.stop();
                }
                writing.result();
                return drained;
            });
            cold.requireCold(ResourceUsage.diskReadBytes(cluster.brokers()) - readBefore);
        }
    }

    private Backlog backlog() throws IOException, InterruptedException {
        if (backlog == null) {
            backlog = Backlog.write(cluster, backlogMebibytes);
        }
        return backlog;
    }

    private void measure(Sample sample, Phase phase) throws IOException, InterruptedException {
        List<ProcessHandle> servers = cluster.processes();
        List<ProcessHandle> client = List.of(ProcessHandle.current());
        Duration serversBefore = ResourceUsage.cpu(servers);
        Duration clientBefore = ResourceUsage.cpu(client);
        Throughput throughput = phase.run();
        sample.add(
                throughput,
                ResourceUsage.cpu(servers).minus(serversBefore),
                ResourceUsage.cpu(client).minus(clientBefore),
                ResourceUsage.residentBytes(servers));
    }
}
