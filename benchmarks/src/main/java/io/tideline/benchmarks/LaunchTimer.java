package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Throughput;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The timer of a new cluster's launch, from the start of its processes to the first ack, which needs a topic too. */
final class LaunchTimer {
    private static final String TOPIC = "launch";
    private static final BenchmarkWorkload SHAPE = BenchmarkWorkload.LAUNCH;

    private LaunchTimer() {}

    static Sample ofKafka(KafkaTestbed kafka) throws IOException, InterruptedException {
        try (kafka) {
            kafka.cluster().format();
            long start = System.nanoTime();
            kafka.start();
            kafka.createTopic(TOPIC, SHAPE.partitions(), SHAPE.topicSettings());
            return untilFirstAck(start, kafka.driver(true, SHAPE.producerSettings()), kafka.processes());
        }
    }

    /** Runs {@code tideline dev} itself, because a user waits for that command's own start too. */
    static Sample ofTideline(List<String> devCommand, Path files, boolean kafkaClient)
            throws IOException, InterruptedException {
        Path announcement = new DevDirectory(files).addresses();
        long start = System.nanoTime();
        Process dev = new ProcessBuilder(devCommand)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            Await.until("Tideline to start", () -> Files.exists(announcement) || !dev.isAlive());
            if (!dev.isAlive()) {
                throw new CommandFailure("Tideline did not start. The reason is above.");
            }
            var addresses = ClusterAddresses.read(announcement);
            TidelineTestbed.createTopic(
                    Map.of("bootstrap.servers", addresses.grpc()), TOPIC, SHAPE.partitions(), SHAPE.topicSettings());
            return untilFirstAck(
                    start,
                    TidelineTestbed.driver(addresses, Map.of(), kafkaClient, SHAPE.producerSettings()),
                    dev.children().toList());
        } finally {
            dev.destroy();
            dev.onExit().join();
        }
    }

    private static Sample untilFirstAck(long start, Driver driver, List<ProcessHandle> servers) throws IOException {
        try (Driver.Writer writer = driver.openWriter(TOPIC)) {
            writer.greet(1);
            var oneAck = new Throughput(1, 0, Duration.ofNanos(System.nanoTime() - start));
            var sample = new Sample();
            sample.add(oneAck, ResourceUsage.cpu(servers), Duration.ZERO, ResourceUsage.residentBytes(servers));
            return sample;
        }
    }
}
