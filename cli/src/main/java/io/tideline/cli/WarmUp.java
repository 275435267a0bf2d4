package io.tideline.cli;

import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.server.BrokerServer;
import io.tideline.server.ServerProperties;
import io.tideline.server.kafka.KafkaWarmUp;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** The class loading that makes a start quicker. The command and its brokers work the same without it. */
public final class WarmUp {
    private static final Duration TIME_LIMIT = Duration.ofSeconds(60);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(50);
    private static final String TOPIC = "warm-up";
    private static final int PARTITIONS = 3;

    private WarmUp() {}

    /** Loads, on a thread of its own, what the first Kafka clients of a broker that has just started will need. */
    static void afterBrokerStart() {
        Thread thread = new Thread(KafkaWarmUp::loadClasses, "warm-up");
        thread.setDaemon(true);
        thread.start();
    }

    /**
     * Runs ZooKeeper, three brokers and a client in this JVM for a moment, in the directory that the argument names. The
     * launcher records the classes that this loads in a class-data archive, from which they load much faster.
     */
    public static void main(String[] args) throws IOException, InterruptedException {
        CompletableFuture.delayedExecutor(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS)
                .execute(() -> System.exit(1));
        var directory = new DevDirectory(Path.of(args[0]));
        Ports ports = Ports.anyFree(3);
        LocalCluster cluster =
                LocalCluster.builder(directory.root()).ports(ports).build();
        cluster.plan().writeSettingsFiles();
        new Thread(() -> run("zookeeper", directory.zooKeeper().settings().toString())).start();
        for (int id : List.of(1, 2)) {
            new Thread(() -> run("server", directory.broker(id).settings().toString())).start();
        }
        BrokerServer leaving = BrokerServer.start(
                ServerProperties.parse(SettingsFile.read(directory.broker(3).settings())));
        String broker = ports.grpc(1).toString();
        while (run("topic", "create", TOPIC, "-p", String.valueOf(PARTITIONS), "-b", broker) != 0) {
            Thread.sleep(RETRY_INTERVAL.toMillis());
        }
        probe(cluster);
        int outcome = run("bench", "-n", "100", "-p", "1", "-b", broker);
        KafkaWarmUp.sendSampleRequests(ports.kafka(1), TOPIC, PARTITIONS);
        writeThroughHandOver(broker, leaving);
        System.exit(outcome);
    }

    /**
     * Probes the cluster as {@code dev} does, only to load classes. No process is started that could cause a notice.
     */
    private static void probe(LocalCluster cluster) throws IOException {
        run("dev", "--help");
        try (cluster) {
            cluster.serves(Node.zooKeeper(1));
            cluster.serves(Node.broker(1));
            cluster.viewOf(1);
        }
    }

    private static void writeThroughHandOver(String broker, BrokerServer leaving) {
        try (Producer producer = Producer.create(Map.of("bootstrap.servers", broker, "linger.ms", "0"))) {
            IntConsumer write = partition -> producer.send(
                            ProducerRecord.of(TOPIC, new byte[1]).withPartition(partition))
                    .join();
            IntStream.range(0, PARTITIONS).forEach(write);
            CompletableFuture<Void> stopped = CompletableFuture.runAsync(leaving::close);
            while (!stopped.isDone()) {
                IntStream.range(0, PARTITIONS).forEach(write);
            }
        }
    }

    private static int run(String... arguments) {
        // Settings in the environment are meant for the real run. With them this would open its logs, and join its
        // cluster.
        var console = new Console(InputStream.nullInputStream(), System.out, System.err, Map.of(), Set.of());
        return Tideline.commandLine(console, arguments).execute(arguments);
    }
}
